//! Requests to a History Server, with the credentials that are meant for it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::StatusCode;
use reqwest::header::{AUTHORIZATION, HeaderMap, WWW_AUTHENTICATE};
use url::Url;

use crate::say;
use crate::source::http::{self, Reply, variable};
use crate::source::{Error, Kind};

/// Any answer. A link is pasted text, so credentials go only to a server that the user has named.
pub fn send(url: &Url) -> Result<Reply, Error> {
    let mut headers = HeaderMap::new();
    if let Some(credentials) = credentials_for(url) {
        headers.insert(AUTHORIZATION, http::secret(&credentials)?);
    }
    http::get(url, &headers)
}

/// The answer, if it is data.
pub fn get(url: &Url) -> Result<Reply, Error> {
    let reply = send(url)?;
    let (server, status) = (http::server(url), reply.status());
    let is_refused = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
    let schemes = || reply.headers().get_all(WWW_AUTHENTICATE).iter();
    let is_kerberos = schemes().next().is_some()
        && schemes().all(|scheme| scheme.as_bytes().starts_with(b"Negotiate"));
    let (kind, cause, next_step) = match status {
        _ if is_refused && is_kerberos => (
            Kind::NoCredentials,
            say!(
                "{server} wants Kerberos, which unskew does not speak",
                "{server} 要求 Kerberos 认证，unskew 不支持"
            ),
            say!(
                "download the log with `curl --negotiate -u : -o log.zip SERVER/api/v1/applications/APP_ID/logs`, and pass the file",
                "请用 `curl --negotiate -u : -o log.zip SERVER/api/v1/applications/APP_ID/logs` 下载日志，再传入该文件"
            ),
        ),
        _ if is_refused && reply.has_moved() => (
            Kind::NoCredentials,
            say!(
                "{server} redirects to {other}, which wants credentials; none follow a redirect",
                "{server} 重定向到了 {other}，后者要求认证；凭据不会跟随重定向发送",
                other = http::server(reply.url())
            ),
            say!(
                "if that is your History Server, use its own address, also in SPARK_HISTORY_URL",
                "如果那是你的 History Server，请直接使用它的地址，并写入 SPARK_HISTORY_URL"
            ),
        ),
        _ if is_refused && credentials_for(url).is_none() && url.username().is_empty() => (
            Kind::NoCredentials,
            say!(
                "{server} wants credentials ({status}), and none are set for it",
                "{server} 要求认证（{status}），但没有为它设置凭据"
            ),
            say!(
                "if you trust it, set SPARK_HISTORY_URL={origin}, and SPARK_HISTORY_TOKEN or SPARK_HISTORY_USER and SPARK_HISTORY_PASSWORD",
                "如果信任该服务器，请设置 SPARK_HISTORY_URL={origin}，以及 SPARK_HISTORY_TOKEN，或 SPARK_HISTORY_USER 和 SPARK_HISTORY_PASSWORD",
                origin = url.origin().ascii_serialization()
            ),
        ),
        StatusCode::NOT_FOUND => (
            Kind::NotFound,
            say!(
                "{server} has no such application, or is not a Spark History Server",
                "{server} 上没有这个应用，或者它不是 Spark History Server"
            ),
            say!(
                "look for it on the History Server's front page: a new log shows up after some seconds, and old ones are cleaned away",
                "请在 History Server 首页查找该应用：新日志要过几秒才会出现，旧日志会被清理"
            ),
        ),
        _ => return reply.data(),
    };
    Err(Error::new(kind, cause, next_step))
}

/// The client itself sends a user and password that are written into the link.
fn credentials_for(url: &Url) -> Option<String> {
    let servers = variable("SPARK_HISTORY_URL").filter(|_| url.username().is_empty())?;
    let mut servers = servers.split(',').filter_map(|server| Url::parse(server).ok());
    servers.find(|server| server.origin() == url.origin())?;
    variable("SPARK_HISTORY_TOKEN").map(|token| format!("Bearer {}", token.trim())).or_else(|| {
        let password = variable("SPARK_HISTORY_PASSWORD").unwrap_or_default();
        let pair = format!("{}:{password}", variable("SPARK_HISTORY_USER")?);
        Some(format!("Basic {}", BASE64_STANDARD.encode(pair)))
    })
}
