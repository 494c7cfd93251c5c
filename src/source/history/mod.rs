//! The Spark History Server, through its REST API.

mod page;
mod request;

use std::io::{self, Read, Write};
use std::time::SystemTime;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use self::page::Page;
use super::address::without_secrets;
use super::{Error, Kind, Source, http};
use crate::read::{self, Fault, Opened, Options, ReadError};
use crate::say;

/// An application takes about 500 bytes of the list, so this is room for half a million.
const MOST_LIST_BYTES: u64 = 256 << 20;

pub struct History;

#[derive(Deserialize)]
struct Application {
    id: String,
    /// The latest comes first.
    attempts: Vec<Attempt>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attempt {
    attempt_id: Option<String>,
    end_time_epoch: Option<i64>,
    last_updated_epoch: Option<i64>,
}

impl Attempt {
    /// A driver that died long ago is listed as running for ever, with an end of -1.
    fn is_since(&self, since: Timestamp) -> bool {
        let last = self.end_time_epoch.filter(|&end| end > 0).or(self.last_updated_epoch);
        last.is_none_or(|last| last >= since.as_millisecond())
    }
}

impl Source for History {
    fn recognises(&self, link: &str) -> bool {
        let scheme = link.split_once("://").unwrap_or_default().0;
        ["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known))
    }

    fn shown(&self, link: &str) -> String {
        let link = without_secrets(link);
        Page::parse(&link).map_or(link, |page| page.link().into())
    }

    fn is_whole(&self, link: &str, shown: &str) -> bool {
        Page::parse(link).is_ok_and(|page| page.link().as_str() == shown)
    }

    fn open(&self, link: &str, options: Options) -> Result<Opened, Error> {
        read::open_arriving_zip(zipped_log(link)?, options).map_err(|error| match error {
            // The zip ended early. A log that ends early inside a whole zip has an engine.
            ReadError { fault: Fault::CutOff(_), engine: None, .. } => http::cut_off(),
            error => error.into(),
        })
    }

    fn list(&self, link: &str, since: Option<SystemTime>) -> Result<Vec<String>, Error> {
        let server = Page::parse(link)?;
        if server.application.is_some() {
            return Ok(vec![link.to_owned()]);
        }
        let since = since.and_then(|since| Timestamp::try_from(since).ok());
        let mut url = server.api(&[]);
        if let Some(since) = since {
            let date = format!("{since:.3}").replace('Z', "GMT");
            url.query_pairs_mut().append_pair("minEndDate", &date);
        }
        let link_to = |Application { id, attempts }| {
            let latest: Attempt = attempts.into_iter().next()?;
            let is_wanted = since.is_none_or(|since| latest.is_since(since));
            let page = Page { application: Some(id), attempt: latest.attempt_id, ..server.clone() };
            is_wanted.then(|| page.link().into())
        };
        Ok(json::<Vec<Application>>(&url)?.into_iter().filter_map(link_to).collect())
    }

    fn save(&self, link: &str, options: Options, file: &mut dyn Write) -> Result<(), Error> {
        let mut log = zipped_log(link)?;
        let (mut buffer, mut done) = (vec![0; 64 << 10], 0);
        while let count @ 1.. = log.read(&mut buffer)? {
            file.write_all(&buffer[..count])?;
            done += count as u64;
            options.progress.inspect(|progress| progress(done, None));
        }
        Ok(())
    }
}

/// The log of the attempt that the link names, or else of the latest.
fn zipped_log(link: &str) -> Result<impl Read + Send, Error> {
    let mut page = Page::parse(link)?;
    if page.is_yarn_proxy {
        page = behind_yarn(&page)?;
    }
    if page.application.is_none() {
        return Err(Error::new(
            Kind::BadAddress,
            say!("this address names no Spark application", "这个地址没有指明 Spark 应用"),
            say!(
                "open the application in the History Server and copy that page's address, which has /history/ in it; `unskew scan` takes a whole server",
                "请在 History Server 中打开该应用，复制带有 /history/ 的页面地址；要分析整个服务器请用 `unskew scan`"
            ),
        ));
    }
    if page.attempt.is_none() {
        // Unasked, the server would send the logs of all attempts.
        let Application { attempts, .. } = json(&page.api(&[]))?;
        page.attempt = attempts.into_iter().next().and_then(|latest| latest.attempt_id);
    }
    let mut reply = request::get(&page.api(&["logs"]))?;
    let mut mark = Vec::new();
    match reply.by_ref().take(2).read_to_end(&mut mark).map(|_| &mark[..])? {
        b"PK" => Ok(io::Cursor::new(mark).chain(reply)),
        [] | [_] => Err(http::cut_off()),
        _ => Err(http::login_page(&http::server(reply.url()))),
    }
}

fn behind_yarn(page: &Page) -> Result<Page, Error> {
    let reply = request::send(&page.link())?;
    let target = Page::of(reply.url().clone());
    if !target.is_yarn_proxy && target.application == page.application {
        return Ok(target);
    }
    let cause = say!(
        "YARN does not lead from this page to a History Server; the application may still be running",
        "YARN 没有从这个页面跳转到 History Server；应用可能仍在运行"
    );
    let next_step = say!(
        "only the History Server gives out logs: copy the application's address there (a running one is under \"Show incomplete applications\")",
        "只有 History Server 提供日志：请在那里复制该应用的地址（运行中的应用在 “Show incomplete applications” 中）"
    );
    Err(Error::new(Kind::BadAddress, cause, next_step))
}

fn json<T: DeserializeOwned>(url: &Url) -> Result<T, Error> {
    let (bytes, server) = (request::get(url)?.bytes(MOST_LIST_BYTES)?, http::server(url));
    serde_json::from_slice(&bytes).map_err(|error| match bytes.trim_ascii_start() {
        [b'<', ..] => http::login_page(&server),
        _ if error.is_eof() => http::cut_off(),
        _ => Error::new(
            Kind::Server,
            say!(
                "{server} does not answer as a Spark History Server",
                "{server} 的响应不像 Spark History Server"
            ),
            say!("check the address; the usual port is 18080", "请检查地址；常用端口是 18080"),
        ),
    })
}
