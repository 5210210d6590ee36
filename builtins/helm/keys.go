package helm

import (
	"crypto/dsa" //nolint:staticcheck // genPrivateKey offers it
	"crypto/ed25519"
	"crypto/elliptic"
	"encoding/asn1"
	"math/big"
	"math/rand/v2"

	"github.com/starkube/starkube/internal/pki"
)

// privateKey is genPrivateKey. The keys follow from the seed, and keep nothing secret.
func privateKey(source *rand.ChaCha8, kind string) (string, error) {
	switch kind {
	case "", "rsa":
		return pki.PKCS1(pki.RSAKey(source, 4096)), nil
	case "ecdsa":
		return pki.PKCS1(pki.ECDSAKey(source, elliptic.P256())), nil
	case "ed25519":
		return pki.PKCS8(ed25519.NewKeyFromSeed(pki.Draw(source, ed25519.SeedSize))), nil
	case "dsa":
		var key dsa.PrivateKey
		if err := dsa.GenerateParameters(&key.Parameters, source, dsa.L2048N256); err != nil {
			return "", err
		}
		key.X = new(big.Int).SetBytes(pki.Draw(source, 31)) // less than Q
		key.Y = new(big.Int).Exp(key.G, key.X, key.P)
		der, err := asn1.Marshal([]*big.Int{new(big.Int), key.P, key.Q, key.G, key.Y, key.X})
		return pki.EncodePEM("DSA PRIVATE KEY", der), err
	}
	return "Unknown type " + kind, nil
}
