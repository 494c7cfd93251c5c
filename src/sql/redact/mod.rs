//! Masks credentials in text that goes into a report.

mod literals;
mod signs;

use std::borrow::Cow;

use self::literals::{Strings, Tokens};
use super::Span;
use crate::profile::Engine;

/// Parts of names, in lower case and without separators, whose value is a credential.
const SECRET_NAMES: &[&str] = &[
    "secret",
    "password",
    "passwd",
    "credential",
    "signature",
    "accesskey",
    "accessid",
    "apikey",
    "privatekey",
    "accountkey",
    "authorization",
    "passphrase",
    "aeskey",
    "cryptkey",
    "cryptionkey",
    "密码",
    "密钥",
];
/// The same for words that are harmless inside a longer name, as in `tokenizer` or `design`.
const SECRET_ENDINGS: &[&str] = &["token", "logid", "pwd", ".sig", ".ak", ".sk", ".pass"];

/// What stands before a token in an HTTP header.
const BEARER: &str = "bearer";
/// What stands before `:user/password@host` in an Oracle JDBC address.
const ORACLE_DRIVERS: &[&str] = &["oracle:thin", "oracle:oci", "oracle:oci8"];
/// Azure's addresses have a container, not a user, before the `@`.
const CONTAINER_SCHEMES: &[&str] = &["abfs://", "abfss://", "wasb://", "wasbs://"];
/// How far an address's `@` is looked for, in bytes.
const LONGEST_USER_INFO: usize = 256;
/// Starts of the names of flags, such as `has_password`.
const FLAG_STARTS: &[&str] = &["has_", "is_"];

/// Replaces each byte of a credential with `*`, so offsets and lines stay where they were.
pub fn redact(text: &str) -> Cow<'_, str> {
    masked(text, Strings::Quoted)
}

/// The same for an expression of a plan, whose strings may have no quotes.
pub fn redact_plan(text: &str) -> Cow<'_, str> {
    masked(text, if text.contains('\'') { Strings::Quoted } else { Strings::Bare })
}

/// Whether the expression names a column that holds credentials. Ids of log records are none.
pub fn names_secret(expression: &str) -> bool {
    let mut names = expression.split(|c: char| !(c.is_alphanumeric() || c == '_'));
    names.any(|name| is_secret_name(name.as_bytes()) && !ends_with(name.as_bytes(), "id"))
}

/// The credentials of settings, options, headers and addresses, in text of any kind.
fn assigned_secrets(text: &str, sql: &Tokens) -> Vec<Span> {
    let bytes = text.as_bytes();
    let mut secrets: Vec<Span> = Vec::new();
    for at in 0..bytes.len() {
        if secrets.last().is_some_and(|last| at < last.end) {
            continue;
        }
        secrets.extend(match bytes[at] {
            b':' if bytes[at..].starts_with(b"://") => user_info(bytes, at + 3),
            b':' if ORACLE_DRIVERS.iter().any(|driver| ends_with(&bytes[..at], driver)) => {
                oracle_password(bytes, at + 1)
            }
            b'=' if sql.is_comparison(at) => None,
            b'=' | b':' => assigned_secret(bytes, at, at + 1, sql.is_in_string(at)),
            b' ' | b'\t' if matches!(bytes.get(at + 1), Some(b'\'' | b'"')) => {
                assigned_secret(bytes, at, at, false)
            }
            b' ' if ends_with(&bytes[..at], BEARER) => Some(value(bytes, at + 1)),
            _ => None,
        });
    }
    secrets
}

/// Comments hold SQL that was switched off, and notes such as `pwd hunter2`.
fn commented_secrets(text: &str, sql: &Tokens) -> Vec<Span> {
    let mut secrets = Vec::new();
    for comment in sql.comments() {
        let mut start = comment.start;
        for line in text[comment].split_inclusive('\n') {
            let plain = line.replace("--", "  ").replace("/*", "  ");
            let found = Tokens::of(&plain, 0..plain.len(), Engine::Spark).secrets(Strings::Quoted);
            let found = found.into_iter().chain(noted_secrets(&plain));
            secrets.extend(found.map(|span| start + span.start..start + span.end));
            start += line.len();
        }
    }
    secrets
}

/// The word after one such as `password`, if a digit shows that it is not prose.
fn noted_secrets(line: &str) -> Vec<Span> {
    let is_gap = |c: char| c.is_whitespace() || ":：=".contains(c);
    let (mut secrets, mut start, mut follows_name) = (Vec::new(), 0, false);
    for piece in line.split_inclusive(is_gap) {
        let word = piece.trim_end_matches(is_gap);
        if follows_name && word.contains(|c: char| c.is_ascii_digit()) && !word.contains('\'') {
            secrets.push(start..start + word.len());
        }
        if !matches!(word, "" | "is") {
            follows_name = is_secret_name(word.as_bytes());
        }
        start += piece.len();
    }
    secrets
}

fn secrets(text: &str, strings: Strings) -> Vec<Span> {
    let read = |engine| Tokens::of(text, 0..text.len(), engine);
    let sql = read(Engine::Spark);
    let mut secrets = assigned_secrets(text, &sql);
    secrets.extend(sql.secrets(strings));
    secrets.extend(commented_secrets(text, &sql));
    // The text does not say whose it is, and engines differ on whether a backslash escapes a quote.
    if text.contains("\\'") {
        secrets.extend(read(Engine::Greenplum).secrets(strings));
    }
    secrets.retain(|secret| !secret.is_empty());
    secrets
}

fn masked(text: &str, strings: Strings) -> Cow<'_, str> {
    // Most strings of a report are one name.
    let is_name = !text.contains([' ', '\t', '\n', '=', ':', '(', '\'', '"']);
    let is_plain = is_name || !signs::may_hold_secret(text);
    let secrets = if is_plain { Vec::new() } else { secrets(text, strings) };
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut masked = text.as_bytes().to_vec();
    for byte in secrets.into_iter().flatten() {
        if !matches!(masked[byte], b'\r' | b'\n') {
            masked[byte] = b'*';
        }
    }
    Cow::Owned(String::from_utf8_lossy(&masked).into_owned())
}

fn ends_with(bytes: &[u8], word: &str) -> bool {
    bytes
        .len()
        .checked_sub(word.len())
        .is_some_and(|start| bytes[start..].eq_ignore_ascii_case(word.as_bytes()))
}

/// What stands before the `@` of the URL authority that starts here.
fn user_info(bytes: &[u8], start: usize) -> Option<Span> {
    let ends = |byte: &u8| byte.is_ascii_whitespace() || b"'\"`".contains(byte);
    let rest = &bytes[start..];
    // A secret key may hold slashes, so a `user:` in front lets the search go past them.
    let host = rest.iter().position(|byte| ends(byte) || *byte == b'/').unwrap_or(rest.len());
    let has_password = rest[..host]
        .split(|byte| *byte == b':')
        .nth(1)
        .is_some_and(|after| !after.iter().all(u8::is_ascii_digit));
    if !has_password && CONTAINER_SCHEMES.iter().any(|scheme| ends_with(&bytes[..start], scheme)) {
        return None;
    }
    let reach = if has_password {
        rest.iter().take(LONGEST_USER_INFO).take_while(|byte| !ends(byte)).count()
    } else {
        host
    };
    rest[..reach].iter().rposition(|byte| *byte == b'@').map(|at| start..start + at)
}

/// The password of the `user/password@` that starts here.
fn oracle_password(bytes: &[u8], start: usize) -> Option<Span> {
    let address = bytes[start..].iter().take(LONGEST_USER_INFO);
    let length = address.take_while(|byte| !byte.is_ascii_whitespace() && **byte != b'\'').count();
    let address = &bytes[start..start + length];
    let end = address.iter().rposition(|byte| *byte == b'@')?;
    Some(start + address[..end].iter().position(|byte| *byte == b'/')? + 1..start + end)
}

/// The value that starts after `separator`, if the name before it suggests a credential.
fn assigned_secret(bytes: &[u8], separator: usize, after: usize, in_string: bool) -> Option<Span> {
    let before = bytes[..separator].trim_ascii_end();
    let before = before.strip_suffix(b" to").or(before.strip_suffix(b" TO")).unwrap_or(before);
    let padding = before.iter().rev().take_while(|byte| b"'\"`\\".contains(byte)).count();
    let before = &before[..before.len() - padding];
    let length = before
        .iter()
        .rev()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(byte))
        .count();
    let (lead, name) = before.split_at(before.len() - length);
    if name.len() < 2 || !is_secret_name(name) {
        return None;
    }
    let start = after + bytes[after..].iter().take_while(|byte| b" \t\\".contains(byte)).count();
    let quoted = matches!(bytes.get(start), Some(b'\'' | b'"'));
    // `a.token = b.token` compares columns, and `token::text` casts one.
    let is_setting =
        ends_with(lead.trim_ascii_end(), "set") || matches!(lead.last(), Some(b'?' | b'&'));
    let is_tight = start == after
        && !bytes[separator - 1].is_ascii_whitespace()
        && bytes.get(start) != Some(&b':');
    let secret = value(bytes, start);
    if ["true", "false", "null"]
        .iter()
        .any(|word| bytes[secret.clone()].eq_ignore_ascii_case(word.as_bytes()))
    {
        return None;
    }
    let is_column = !is_setting
        && ends_with(
            &bytes[secret.clone()],
            &String::from_utf8_lossy(name.rsplit(|b| *b == b'.').next()?),
        );
    let is_header = bytes[separator] == b':' && start > after;
    if is_header
        && bytes[start..].get(..7).is_some_and(|word| word.eq_ignore_ascii_case(b"bearer "))
    {
        return None;
    }
    (quoted || is_setting || (is_tight || is_header || in_string) && !is_column).then_some(secret)
}

fn is_secret_name(name: &[u8]) -> bool {
    let dotted =
        format!(".{}", String::from_utf8_lossy(name).to_ascii_lowercase().replace(['_', '-'], "."));
    let joined = dotted.replace('.', "");
    let column = name.rsplit(|byte| *byte == b'.').next().unwrap_or(name).to_ascii_lowercase();
    if FLAG_STARTS.iter().any(|start| column.starts_with(start.as_bytes())) {
        return false;
    }
    SECRET_NAMES.iter().any(|part| joined.contains(part))
        || SECRET_ENDINGS.iter().any(|ending| dotted.ends_with(ending) || joined.ends_with(ending))
}

/// The inside of the quotes that open here, or else the run up to the next delimiter.
fn value(bytes: &[u8], start: usize) -> Span {
    let (start, delimiters): (_, &[u8]) = match bytes.get(start) {
        // Inside another string, quotes are doubled.
        Some(b'\'') if matches!(bytes[start..], [_, b'\'', next, ..] if next.is_ascii_alphanumeric()) => {
            (start + 2, b"'\r\n")
        }
        Some(b'{') => (start + 1, b"}'\r\n"),
        Some(b'\'') => (start + 1, b"'\r\n"),
        Some(b'"') => (start + 1, b"\"\r\n"),
        _ => (start, b" \t\r\n;&,)'\"<"),
    };
    start..start + bytes[start..].iter().take_while(|byte| !delimiters.contains(byte)).count()
}

#[cfg(test)]
mod tests {
    use super::{redact, redact_plan};

    #[test]
    fn credentials_are_masked_in_place() {
        for (text, masked) in [
            ("set odps.access.key = abc/1+;", "set odps.access.key = ******;"),
            (
                "SET fs.s3a.secret.key=密钥;\r\nselect 1",
                "SET fs.s3a.secret.key=******;\r\nselect 1",
            ),
            ("OPTIONS (user 'me', password 'a b')", "OPTIONS (user 'me', password '***')"),
            ("('accessKeyId'='abc')", "('accessKeyId'='***')"),
            (r#"{"sts_token": "abc"}"#, r#"{"sts_token": "***"}"#),
            ("oss://id:a/b@bucket/x", "oss://******@bucket/x"),
            ("http://h/?p=1&token=ab==&logId=7", "http://h/?p=1&token=****&logId=*"),
            ("Authorization: Bearer abc", "Authorization: Bearer ***"),
        ] {
            assert_eq!(redact(text), masked);
        }
    }

    #[test]
    fn a_plan_gives_no_key_away_for_lack_of_quotes() {
        for key in [
            "aes_decrypt(unbase64(phone), hunter2, GCM)",
            "staticinvoke(class Utils, BinaryType, aesDecrypt, unbase64(phone), hunter2, GCM)",
            "if ((token = hunter2)) phone else null",
        ] {
            let masked = redact_plan(key);
            assert!(masked.contains("phone") && !masked.contains("hunter2"), "{masked}");
        }
    }

    #[test]
    fn ordinary_sql_is_left_alone() {
        for text in [
            "join b on a.token = b.token and a.push_token=b.push_token",
            "select token::text, design = 'x' from t",
            "hdfs://host:8020/user/a@b",
            "abfss://logs@lake.dfs.core.windows.net/app",
            "set spark.sql.shuffle.partitions=200",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
