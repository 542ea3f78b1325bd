//! Token signatures checked by `ring`, which TLS already brings, in place of `jsonwebtoken`'s own back ends.
//! Only public-key algorithms exist here, so a token cannot pass a provider's public key off as a shared secret.

use jsonwebtoken::crypto::{CryptoProvider, JwtVerifier, KeyUtils};
use jsonwebtoken::errors::{ErrorKind, Result};
use jsonwebtoken::signature::{Error as BadSignature, Verifier};
use jsonwebtoken::{Algorithm, DecodingKey, DecodingKeyKind};
use ring::signature::{self as ring_signature, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey};

static RING: CryptoProvider = CryptoProvider {
    signer_factory: |_, _| Err(ErrorKind::InvalidAlgorithm.into()),
    verifier_factory: verifier,
    key_utils: KeyUtils::new_unimplemented(),
};

pub(super) fn install() {
    // Fails only if it is installed already.
    let _ = RING.install_default();
}

struct Check(Algorithm, PublicKey);

enum PublicKey {
    Rsa(&'static RsaParameters, RsaPublicKeyComponents<Vec<u8>>),
    Curve(UnparsedPublicKey<Vec<u8>>),
}

fn verifier(algorithm: &Algorithm, key: &DecodingKey) -> Result<Box<dyn JwtVerifier>> {
    if key.family() != algorithm.family() {
        return Err(ErrorKind::InvalidAlgorithm.into());
    }
    let rsa = |parameters| match key.kind() {
        DecodingKeyKind::RsaModulusExponent { n, e } => {
            // Some providers publish a leading zero, which ring refuses.
            let trimmed = |number: &[u8]| number.iter().copied().skip_while(|byte| *byte == 0).collect();
            Ok(PublicKey::Rsa(parameters, RsaPublicKeyComponents { n: trimmed(n), e: trimmed(e) }))
        }
        DecodingKeyKind::SecretOrDer(_) => Err(ErrorKind::InvalidKeyFormat.into()),
    };
    let curve = |curve: &'static dyn ring_signature::VerificationAlgorithm| {
        key.try_get_as_bytes().map(|point| PublicKey::Curve(UnparsedPublicKey::new(curve, point.to_vec())))
    };
    let key = match algorithm {
        Algorithm::RS256 => rsa(&ring_signature::RSA_PKCS1_2048_8192_SHA256),
        Algorithm::RS384 => rsa(&ring_signature::RSA_PKCS1_2048_8192_SHA384),
        Algorithm::RS512 => rsa(&ring_signature::RSA_PKCS1_2048_8192_SHA512),
        Algorithm::PS256 => rsa(&ring_signature::RSA_PSS_2048_8192_SHA256),
        Algorithm::PS384 => rsa(&ring_signature::RSA_PSS_2048_8192_SHA384),
        Algorithm::PS512 => rsa(&ring_signature::RSA_PSS_2048_8192_SHA512),
        Algorithm::ES256 => curve(&ring_signature::ECDSA_P256_SHA256_FIXED),
        Algorithm::ES384 => curve(&ring_signature::ECDSA_P384_SHA384_FIXED),
        Algorithm::EdDSA => curve(&ring_signature::ED25519),
        _ => Err(ErrorKind::InvalidAlgorithm.into()),
    };
    Ok(Box::new(Check(*algorithm, key?)))
}

impl Verifier<Vec<u8>> for Check {
    fn verify(&self, message: &[u8], signature: &Vec<u8>) -> std::result::Result<(), BadSignature> {
        let verified = match &self.1 {
            PublicKey::Rsa(parameters, key) => key.verify(parameters, message, signature),
            PublicKey::Curve(key) => key.verify(message, signature),
        };
        verified.map_err(|_| BadSignature::new())
    }
}

impl JwtVerifier for Check {
    fn algorithm(&self) -> Algorithm {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use jsonwebtoken::crypto::verify;
    use jsonwebtoken::jwk::Jwk;

    use super::*;

    #[derive(serde::Deserialize)]
    struct Signed {
        key: Jwk,
        signatures: HashMap<Algorithm, String>,
    }

    /// The file holds signatures of `ibid`, made by OpenSSL with keys that were then thrown away.
    #[test]
    fn each_algorithm_accepts_its_own_signature_and_nothing_else() {
        install();
        let all: Vec<Signed> = serde_json::from_str(include_str!("signatures.json")).unwrap();
        let algorithms = Vec::from_iter(all.iter().flat_map(|signed| signed.signatures.keys().copied()));
        assert_eq!(algorithms.len(), 8);
        for Signed { key, signatures } in &all {
            let key = DecodingKey::from_jwk(key).unwrap();
            for (signed_with, signature) in signatures {
                let accepts = |message, algorithm| verify(signature, message, &key, algorithm).unwrap_or(false);
                for algorithm in algorithms.iter().chain([&Algorithm::HS256]) {
                    assert_eq!(accepts(b"ibid", *algorithm), algorithm == signed_with, "{signed_with:?} {algorithm:?}");
                }
                assert!(!accepts(b"ibis", *signed_with));
            }
        }
    }
}
