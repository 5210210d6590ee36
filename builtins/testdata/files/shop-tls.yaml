# A self-signed key pair for shop.example, made for these tests.
apiVersion: v1
kind: Secret
metadata: {name: shop-tls}
type: kubernetes.io/tls
stringData:
  tls.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBnjCCAUSgAwIBAgIUfuIBJRwOjNMlGUdcBC9NlBo8zUMwCgYIKoZIzj0EAwIw
    FzEVMBMGA1UEAwwMc2hvcC5leGFtcGxlMCAXDTI2MTIyOTIyMDEwNloYDzIxMjYx
    MjA1MjIwMTA2WjAXMRUwEwYDVQQDDAxzaG9wLmV4YW1wbGUwWTATBgcqhkjOPQIB
    BggqhkjOPQMBBwNCAAQak3Td5lEP4r1RRsZgNTpB3gQWxrWkUyNn3g3qSMlEOfKe
    OtDyyoPFWCqz4mwNxgej31KW/qNkvO1Yo9MZFVVoo2wwajAdBgNVHQ4EFgQUG7TY
    Yr0bH7vSjvo+UcV0bLD//+swHwYDVR0jBBgwFoAUG7TYYr0bH7vSjvo+UcV0bLD/
    /+swDwYDVR0TAQH/BAUwAwEB/zAXBgNVHREEEDAOggxzaG9wLmV4YW1wbGUwCgYI
    KoZIzj0EAwIDSAAwRQIhAJVCkTFTmLADiVyzDBx2ao+ybqei5mLEj1gFGyG2cQne
    AiBU15lG4lyRw5lMZVTIW2p88ifP9rAqEiv3fknqsjhGnQ==
    -----END CERTIFICATE-----
  tls.key: |
    -----BEGIN PRIVATE KEY-----
    MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQg7iokSfpJalmr5Q2N
    rBogcvxc9em7F2JdMDPJS0densChRANCAAQak3Td5lEP4r1RRsZgNTpB3gQWxrWk
    UyNn3g3qSMlEOfKeOtDyyoPFWCqz4mwNxgej31KW/qNkvO1Yo9MZFVVo
    -----END PRIVATE KEY-----
