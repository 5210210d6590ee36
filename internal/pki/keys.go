// Package pki makes keys and certificates that follow from a seed, and so keep nothing secret. Go's own generators
// ignore a source of randomness that they are given.
package pki

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"math/big"
	"math/rand/v2"
	"sync"
)

// NewKey returns the key of an algorithm that a text stands for. A size of zero is the usual one.
func NewKey(seed, algorithm string, size int) (crypto.Signer, error) {
	source := rand.NewChaCha8(sha256.Sum256([]byte(seed)))
	switch algorithm {
	case "RSA":
		if size != 0 && (size < 2048 || size > 8192 || size%16 != 0) {
			return nil, fmt.Errorf("an RSA key has 2048 to 8192 bits, in steps of 16, not %d", size)
		}
		return RSAKey(source, cmp.Or(size, 2048)), nil
	case "ECDSA":
		curve := map[int]elliptic.Curve{256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}[cmp.Or(size, 256)]
		if curve == nil {
			return nil, fmt.Errorf("an ECDSA key has 256, 384 or 521 bits, not %d", size)
		}
		return ECDSAKey(source, curve), nil
	case "Ed25519":
		return ed25519.NewKeyFromSeed(Draw(source, ed25519.SeedSize)), nil
	}
	return nil, fmt.Errorf(`got the algorithm %q, want "RSA", "ECDSA" or "Ed25519"`, algorithm)
}

// PKCS8 returns a key in PEM.
func PKCS8(key crypto.Signer) string {
	der, _ := x509.MarshalPKCS8PrivateKey(key) // it knows every kind of key that is made or parsed here
	return EncodePEM("PRIVATE KEY", der)
}

// PKCS1 returns a key in the older PEM of its own algorithm. Ed25519 has only PKCS8.
func PKCS1(key crypto.Signer) string {
	switch key := key.(type) {
	case *rsa.PrivateKey:
		return EncodePEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))
	case *ecdsa.PrivateKey:
		der, _ := x509.MarshalECPrivateKey(key) // as above
		return EncodePEM("EC PRIVATE KEY", der)
	}
	return PKCS8(key)
}

// Draw returns a source's next bytes.
func Draw(source *rand.ChaCha8, count int) []byte {
	data := make([]byte, count)
	_, _ = source.Read(data) // it never fails
	return data
}

// ECDSAKey returns a key on a curve.
func ECDSAKey(source *rand.ChaCha8, curve elliptic.Curve) *ecdsa.PrivateKey {
	for {
		key, err := ecdsa.ParseRawPrivateKey(curve, Draw(source, (curve.Params().BitSize+7)/8))
		if err == nil { // or else the number is beyond the curve's order
			return key
		}
	}
}

// RSAKey returns a key of a multiple of 16 bits.
func RSAKey(source *rand.ChaCha8, bits int) *rsa.PrivateKey {
	const exponent = 65537
	one := big.NewInt(1)
	for {
		// The searches take nearly all the time, so they run side by side.
		var p, q *big.Int
		var searches sync.WaitGroup
		fromP, fromQ := Draw(source, bits/16), Draw(source, bits/16)
		searches.Go(func() { p = nextPrime(fromP) })
		searches.Go(func() { q = nextPrime(fromQ) })
		searches.Wait()
		totient := new(big.Int).Mul(new(big.Int).Sub(p, one), new(big.Int).Sub(q, one))
		key := &rsa.PrivateKey{
			PublicKey: rsa.PublicKey{N: new(big.Int).Mul(p, q), E: exponent},
			D:         new(big.Int).ModInverse(big.NewInt(exponent), totient),
			Primes:    []*big.Int{p, q},
		}
		if key.D != nil {
			key.Precompute()
			return key
		}
	}
}

// nextPrime returns the first prime from a number on, after setting its two highest bits so that the product of two
// has the full length. A sieve spares most candidates the costly test.
func nextPrime(digits []byte) *big.Int {
	const window, sieveLimit = 4096, 1 << 16
	digits[0] |= 0xc0
	for start := new(big.Int).SetBytes(digits); ; start.Add(start, big.NewInt(window)) {
		var divisible [window]bool
		var composite [sieveLimit]bool
		var remainder big.Int
		for factor := 2; factor < sieveLimit; factor++ {
			if composite[factor] {
				continue
			}
			for multiple := 2 * factor; multiple < sieveLimit; multiple += factor {
				composite[multiple] = true
			}
			past := int(remainder.Mod(start, big.NewInt(int64(factor))).Int64())
			for offset := (factor - past) % factor; offset < window; offset += factor {
				divisible[offset] = true
			}
		}
		for offset := range window {
			if divisible[offset] {
				continue
			}
			if candidate := new(big.Int).Add(start, big.NewInt(int64(offset))); candidate.ProbablyPrime(0) {
				return candidate
			}
		}
	}
}
