//! What a page's address says about its server and its application.

use url::Url;

use crate::say;
use crate::source::{Error, Kind};

const API: [&str; 3] = ["api", "v1", "applications"];

#[derive(Clone)]
pub struct Page {
    /// The server's front page, with whatever a proxy puts before it.
    pub root: Url,
    pub application: Option<String>,
    pub attempt: Option<String>,
    /// YARN's address for the application, which leads to the History Server once it has ended.
    pub is_yarn_proxy: bool,
}

impl Page {
    pub fn parse(link: &str) -> Result<Self, Error> {
        Url::parse(link).map(Self::of).map_err(|why| {
            Error::new(
                Kind::BadAddress,
                say!("this is not a valid address ({why})", "这不是有效的地址（{why}）"),
                say!("copy it again from the browser's address bar", "请从浏览器地址栏重新复制"),
            )
        })
    }

    pub fn of(mut root: Url) -> Self {
        let path = root.path().to_owned();
        // A servlet container may add `;jsessionid=…` to a step.
        let steps = path.split('/').filter_map(|step| step.split(';').next());
        let steps: Vec<_> = steps.filter(|step| !step.is_empty()).collect();
        let is_id = |step: &str| step.contains(|c: char| c.is_ascii_digit());
        let before_id = |word| steps.windows(2).rposition(|pair| pair[0] == word && is_id(pair[1]));
        let api = steps.windows(API.len()).rposition(|found| found == API);
        let history = before_id("history").map(|at| (at, at + 1));
        // Where the prefix ends and where the id stands. A prefix may hold the same words.
        let named = history.max(api.map(|at| (at, at + API.len())));
        let yarn = ["proxy", "redirect", "app"].into_iter().filter_map(before_id);
        let yarn =
            yarn.filter(|&at| named.is_none() && steps[at + 1].starts_with("application_")).max();
        let (end, id) = named.or(yarn.map(|at| (at, at + 1))).unwrap_or((steps.len(), steps.len()));
        let mut prefix = &steps[..end];
        // `/cluster/app/ID` and `/proxy/redirect/ID` stand beside `/proxy/ID`.
        if yarn.is_some_and(|at| steps[at] != "proxy") {
            prefix = &prefix[..end.saturating_sub(1)];
        }
        root.set_path(&prefix.join("/"));
        root.set_query(None);
        root.set_fragment(None);
        let is_attempt =
            |step: &&&str| step.parse::<u32>().is_ok() || step.starts_with("appattempt_");
        let decoded = |step: &&str| {
            percent_encoding::percent_decode_str(step).decode_utf8_lossy().into_owned()
        };
        Self {
            root,
            application: steps.get(id).map(decoded),
            attempt: steps.get(id + 1).filter(is_attempt).map(decoded),
            is_yarn_proxy: yarn.is_some(),
        }
    }

    /// The shortest address of this page's application, or else of its server.
    pub fn link(&self) -> Url {
        let section = if self.is_yarn_proxy { "proxy" } else { "history" };
        self.under(self.application.as_ref().map(|_| section).as_slice(), &[])
    }

    /// The REST address of the attempt, the application or the list, followed by `further`.
    pub fn api(&self, further: &[&str]) -> Url {
        self.under(&API, further)
    }

    fn under(&self, before: &[&str], after: &[&str]) -> Url {
        let mut url = self.root.clone();
        if let Ok(mut steps) = url.path_segments_mut() {
            steps
                .pop_if_empty()
                .extend(before)
                .extend(&self.application)
                .extend(&self.attempt)
                .extend(after);
        }
        url
    }
}
