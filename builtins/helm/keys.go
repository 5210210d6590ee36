package helm

import (
	"crypto/dsa" //nolint:staticcheck // genPrivateKey offers it
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"math/big"
	"math/rand/v2"
	"sync"
)

// privateKey is genPrivateKey. Go's generators ignore a source of randomness that they are given, so the keys are put
// together here. They follow from the seed, and keep nothing secret.
func privateKey(source *rand.ChaCha8, kind string) (string, error) {
	switch kind {
	case "", "rsa":
		return rsaKey(source, 4096), nil
	case "ecdsa":
		for {
			key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), draw(source, 32))
			if err == nil { // or else the number is beyond the curve's order
				der, err := x509.MarshalECPrivateKey(key)
				return encodePEM("EC PRIVATE KEY", der), err
			}
		}
	case "ed25519":
		der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(draw(source, ed25519.SeedSize)))
		return encodePEM("PRIVATE KEY", der), err
	case "dsa":
		var key dsa.PrivateKey
		if err := dsa.GenerateParameters(&key.Parameters, source, dsa.L2048N256); err != nil {
			return "", err
		}
		key.X = new(big.Int).SetBytes(draw(source, 31)) // less than Q
		key.Y = new(big.Int).Exp(key.G, key.X, key.P)
		der, err := asn1.Marshal([]*big.Int{new(big.Int), key.P, key.Q, key.G, key.Y, key.X})
		return encodePEM("DSA PRIVATE KEY", der), err
	}
	return "Unknown type " + kind, nil
}

func draw(source *rand.ChaCha8, count int) []byte {
	data := make([]byte, count)
	_, _ = source.Read(data) // it never fails
	return data
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func rsaKey(source *rand.ChaCha8, bits int) string {
	const exponent = 65537
	one := big.NewInt(1)
	for {
		// The searches take nearly all the time, so they run side by side.
		var p, q *big.Int
		var searches sync.WaitGroup
		fromP, fromQ := draw(source, bits/16), draw(source, bits/16)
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
			return encodePEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))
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
