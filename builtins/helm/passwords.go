package helm

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"text/template"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/crypto/blowfish" //nolint:staticcheck // bcrypt is built on it

	"github.com/starkube/starkube/internal/pki"
)

// passwordFunctions replaces the functions that draw a salt or an initial vector.
func passwordFunctions(source func() *rand.ChaCha8) template.FuncMap {
	return template.FuncMap{
		"bcrypt": func(password string) string { return bcryptHash(password, pki.Draw(source(), 16)) },
		"htpasswd": func(user, password string) string {
			if strings.Contains(user, ":") {
				return "invalid username: " + user
			}
			return user + ":" + bcryptHash(password, pki.Draw(source(), 16))
		},
		"encryptAES": func(password, text string) string {
			return encryptAES(password, text, pki.Draw(source(), aes.BlockSize))
		},
	}
}

// bcryptHash is the algorithm of Provos and Mazières. Go's package cannot be given the salt.
func bcryptHash(password string, salt []byte) string {
	const longest, encryptions = 72, 64
	if len(password) > longest {
		return fmt.Sprint("failed to encrypt string with bcrypt: ", bcrypt.ErrPasswordTooLong)
	}
	key := []byte(password + "\x00")
	state, _ := blowfish.NewSaltedCipher(key, salt) // only an empty key fails
	for range 1 << bcrypt.DefaultCost {
		blowfish.ExpandKey(key, state)
		blowfish.ExpandKey(salt, state)
	}
	sum := []byte("OrpheanBeholderScryDoubt")
	for block := range slices.Chunk(sum, blowfish.BlockSize) {
		for range encryptions {
			state.Encrypt(block, block)
		}
	}
	const alphabet = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	encoding := base64.NewEncoding(alphabet).WithPadding(base64.NoPadding)
	return fmt.Sprintf("$2a$%d$%s%s", bcrypt.DefaultCost, encoding.EncodeToString(salt), encoding.EncodeToString(sum[:len(sum)-1]))
}

// encryptAES makes what decryptAES reads: the vector, then AES-256 in CBC mode with PKCS #7 padding.
func encryptAES(password, text string, vector []byte) string {
	if text == "" {
		return ""
	}
	var key [32]byte
	copy(key[:], password)
	block, _ := aes.NewCipher(key[:]) // its length is right
	missing := aes.BlockSize - len(text)%aes.BlockSize
	data := append([]byte(text), bytes.Repeat([]byte{byte(missing)}, missing)...)
	cipher.NewCBCEncrypter(block, vector).CryptBlocks(data, data)
	return base64.StdEncoding.EncodeToString(append(vector, data...))
}
