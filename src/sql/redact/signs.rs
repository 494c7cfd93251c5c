//! Tells quickly that a text holds no credential, as most do not.

use super::literals::{CIPHERS, CRYPT, IDENTIFIED};
use super::{BEARER, SECRET_ENDINGS, SECRET_NAMES};

/// `false` only if no rule can find a credential: each needs one of its words, or an address's `@`.
pub(super) fn may_hold_secret(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let mut joined = lower.clone();
    joined.retain(|c| !matches!(c, '.' | '_' | '-'));
    let is_there = |word: &&str| match word.strip_prefix('.') {
        Some(whole) => lower.contains(whole) && has_word(&lower, whole),
        None => joined.contains(word),
    };
    let lists = [SECRET_NAMES, SECRET_ENDINGS, CIPHERS, &[CRYPT, IDENTIFIED, BEARER]];
    text.contains('@') && text.contains(':') || lists.into_iter().flatten().any(is_there)
}

fn has_word(text: &str, word: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphabetic();
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_letter) && !text[at + word.len()..].starts_with(is_letter)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::{Strings, secrets};
    use super::may_hold_secret;

    const PIECES: &str = "(AK|sk|Sig|pass|word|to|ken|api|key|set|by|identified|Bearer|crypt|hmac\
        |oracle:thin|://|x|e|1234|密|码|[ ._=:@/'\"`(),\n-]|--| = | '){1,12}";

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn no_text_with_a_credential_is_passed_over(text in PIECES) {
            let found = [Strings::Quoted, Strings::Bare].map(|strings| secrets(&text, strings));
            prop_assert!(found.concat().is_empty() || may_hold_secret(&text));
        }
    }

    #[test]
    fn ordinary_text_is_passed_over() {
        assert!(!may_hold_secret("select task, design, peak from t where passed = 'x'"));
    }
}
