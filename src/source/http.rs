//! The one HTTP client. It only ever sends GET.

use std::io::{self, Read};
use std::sync::OnceLock;
use std::time::Duration;

use reqwest::blocking::{Client, Response};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION, RETRY_AFTER};
use reqwest::{StatusCode, redirect};
use url::Url;

use super::{Error, Kind};
use crate::say;

/// A host that is up answers within a few lost packets.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest silence, before an answer or within one. A whole download may take any time.
pub const SILENCE_TIMEOUT: Duration = Duration::from_secs(60);
/// The waits before each further try, when the server names none.
pub const BACK_OFF: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(4)];
/// Someone at a terminal would rather be told than wait longer.
pub const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(30);
/// A gateway, a proxy and a standby server each add one; more is a loop.
pub const MOST_REDIRECTS: usize = 10;

/// A server's answer, of any status. Reading it fails if the body stops early.
pub struct Reply {
    response: Response,
    /// Whether a redirect led to another server, which got no credentials.
    has_moved: bool,
}

/// Makes ring the TLS provider of every client in this process, unless the program chose another.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
pub fn install_tls() {
    let _already_installed = rustls::crypto::ring::default_provider().install_default();
}

/// A variable of the environment, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// A header's value that holds a credential.
pub fn secret(value: &str) -> Result<HeaderValue, Error> {
    let mut value = HeaderValue::from_str(value.trim()).map_err(|_| {
        Error::new(
            Kind::BadSetting,
            say!("a key or token holds a control character", "密钥或令牌中含有控制字符"),
            say!("copy it again, on one line", "请重新复制，不要换行"),
        )
    })?;
    value.set_sensitive(true);
    Ok(value)
}

/// Asks for `url`, trying again after 429, 5xx and a dropped connection. `headers` go only to the
/// scheme, host and port of `url`, wherever it redirects.
pub fn get(url: &Url, headers: &HeaderMap) -> Result<Reply, Error> {
    let (mut next, mut has_moved) = (url.clone(), false);
    for _ in 0..=MOST_REDIRECTS {
        let sent = if has_moved { HeaderMap::new() } else { headers.clone() };
        let response = with_retries(&next, &sent)?;
        let target = header(&response, LOCATION).and_then(|target| next.join(target).ok());
        let Some(target) = target.filter(|_| response.status().is_redirection()) else {
            return Ok(Reply { response, has_moved });
        };
        has_moved |= target.origin() != url.origin();
        next = target;
    }
    Err(login_page(&server(&next)))
}

fn with_retries(url: &Url, headers: &HeaderMap) -> Result<Response, Error> {
    let mut waits = BACK_OFF.into_iter();
    loop {
        let outcome = client(url)?.get(url.clone()).headers(headers.clone()).send();
        let wait = waits.next().and_then(|usual| match &outcome {
            Ok(response) if is_passing(response.status()) => {
                Some(retry_after(response.headers()).unwrap_or(usual))
            }
            Err(error) if is_dropped(error) => Some(usual),
            _ => None,
        });
        match wait.filter(|&wait| wait <= LONGEST_RETRY_AFTER) {
            Some(wait) => std::thread::sleep(wait),
            None => {
                return outcome.map_err(|error| unreachable(&server(url), &error.without_url()));
            }
        }
    }
}

/// Built at the first request, since it reads the proxy variables and the system's certificates.
fn client(url: &Url) -> Result<&'static Client, Error> {
    static CLIENT: OnceLock<Result<Client, String>> = OnceLock::new();
    let client = CLIENT.get_or_init(|| {
        install_tls();
        let builder = || {
            Client::builder()
                .user_agent(concat!("unskew/", env!("CARGO_PKG_VERSION")))
                .redirect(redirect::Policy::none())
                .connect_timeout(CONNECT_TIMEOUT)
                .timeout(SILENCE_TIMEOUT)
        };
        // A small container may have no certificates, and plain HTTP needs none.
        let built = builder().build().or_else(|_| builder().tls_certs_only([]).build());
        built.map_err(|error| root_cause(&error))
    });
    client.as_ref().map_err(|why| no_connection(&server(url), why))
}

pub fn is_dropped(error: &reqwest::Error) -> bool {
    error.is_request() && !error.is_connect() && !error.is_timeout()
}

pub fn is_passing(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error()
}

/// The header is a number of seconds or a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        date.duration_since(jiff::Timestamp::now()).try_into().ok()
    })
}

fn header(response: &Response, name: reqwest::header::HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

impl Reply {
    pub fn status(&self) -> StatusCode {
        self.response.status()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.response.headers()
    }

    /// Where the redirects ended.
    pub fn url(&self) -> &Url {
        self.response.url()
    }

    pub fn has_moved(&self) -> bool {
        self.has_moved
    }

    /// The reply if it is data, and otherwise what its status or its type says.
    pub fn data(self) -> Result<Self, Error> {
        let (server, status) = (server(self.response.url()), self.status());
        let is_page =
            header(&self.response, CONTENT_TYPE).is_some_and(|kind| kind.contains("html"));
        let (kind, next_step) = match status {
            _ if status.is_success() && is_page => return Err(login_page(&server)),
            StatusCode::OK => return Ok(self),
            StatusCode::PROXY_AUTHENTICATION_REQUIRED => (
                Kind::NoCredentials,
                say!(
                    "put the proxy's user and password into HTTP_PROXY and HTTPS_PROXY, or list the host in NO_PROXY",
                    "请在 HTTP_PROXY 和 HTTPS_PROXY 中写上代理的用户名和密码，或把该主机加入 NO_PROXY"
                ),
            ),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => (
                Kind::Denied,
                say!(
                    "check the credentials, and that they may read this job",
                    "请检查凭据是否正确，以及是否有权读取该作业"
                ),
            ),
            _ if is_passing(status) => (
                Kind::Server,
                say!("it is busy or failing; try again later", "服务繁忙或出现故障，请稍后重试"),
            ),
            StatusCode::NOT_FOUND => (Kind::NotFound, say!("check the address", "请检查地址")),
            _ => (Kind::Server, say!("check the address", "请检查地址")),
        };
        Err(Error::new(
            kind,
            say!("{server} answered {status}", "{server} 返回 {status}"),
            next_step,
        ))
    }

    /// The whole body, which may have at most `most` bytes.
    pub fn bytes(mut self, most: u64) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        if self.by_ref().take(most + 1).read_to_end(&mut bytes)? as u64 <= most {
            return Ok(bytes);
        }
        Err(Error::new(
            Kind::Server,
            say!("the answer is longer than {most} bytes", "响应超过了 {most} 字节"),
            say!(
                "check the address, or ask for less with --since",
                "请检查地址，或用 --since 缩小范围"
            ),
        ))
    }
}

impl Read for Reply {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.response.read(buffer).map_err(|_| cut_off().into())
    }
}

/// The host and port, which hold no secret.
pub fn server(url: &Url) -> String {
    url[url::Position::BeforeHost..url::Position::AfterPort].to_owned()
}

pub fn cut_off() -> Error {
    Error::new(
        Kind::CutOff,
        say!("the download stopped before its end", "下载尚未完成就中断了"),
        say!(
            "try again; if it keeps stopping, a proxy may limit the size or time of a download",
            "请重试；如果总是中断，可能是代理限制了下载的大小或时长"
        ),
    )
}

pub fn login_page(server: &str) -> Error {
    Error::new(
        Kind::LoginPage,
        say!(
            "{server} sent a web page, probably a login page, in place of data",
            "{server} 返回的是网页（多半是登录页），而不是数据"
        ),
        say!(
            "unskew cannot log in as a browser does; download the export in your browser and pass the file",
            "unskew 无法像浏览器那样登录；请在浏览器中下载导出文件，再传入该文件"
        ),
    )
}

/// `error` must not quote its address.
pub fn unreachable(server: &str, error: &dyn std::error::Error) -> Error {
    let why = root_cause(error);
    if !why.contains("certificate") {
        return no_connection(server, &why);
    }
    Error::new(
        Kind::Untrusted,
        say!(
            "the certificate of {server} is not trusted ({why})",
            "{server} 的证书不受信任（{why}）"
        ),
        say!(
            "add its authority to the system's certificates, or name a PEM file in SSL_CERT_FILE",
            "请把签发机构加入系统证书，或用 SSL_CERT_FILE 指定 PEM 文件"
        ),
    )
}

fn no_connection(server: &str, why: &str) -> Error {
    Error::new(
        Kind::Unreachable,
        say!("cannot reach {server} ({why})", "无法连接 {server}（{why}）"),
        say!(
            "check the address, your VPN, and HTTP_PROXY, HTTPS_PROXY and NO_PROXY",
            "请检查地址、VPN，以及 HTTP_PROXY、HTTPS_PROXY 和 NO_PROXY"
        ),
    )
}

/// The outer errors only say that a request failed, and quote its address.
fn root_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
