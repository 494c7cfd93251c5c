//! LogView and job-insights links. Users can change their host, so only the parameters count.

use std::fmt;

use percent_encoding::percent_decode_str;

/// A link to one job. It has no `Debug`, and `Display` leaves the token out.
#[derive(Clone)]
pub struct Link {
    /// The address before the `?`.
    page: String,
    /// The API that the job was submitted to. It is pasted text, which nobody has vouched for.
    pub endpoint: String,
    /// The job's project.
    pub project: String,
    /// The job's instance id.
    pub instance: String,
    /// Which query of an accelerated session is meant.
    pub sub_query: Option<u64>,
    /// What lets anyone read the job.
    pub token: Option<String>,
}

impl Link {
    /// `None` unless it is an HTTP address that names an endpoint, a project and an instance.
    pub fn parse(text: &str) -> Option<Self> {
        let (page, query) = text.trim().split_once('?')?;
        let (scheme, _) = page.split_once("://")?;
        // A link that was copied out of a web page may still be escaped.
        let query = query.split('#').next()?.replace("&amp;", "&");
        let value = |name: &str| {
            let mut pairs = query.split('&').filter_map(|pair| pair.split_once('='));
            let (_, value) = pairs.find(|(key, _)| *key == name)?;
            // The token is base64 and often unescaped, so `+` is not a space.
            Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
        };
        let sub_query = value("subQuery").filter(|number| !number.is_empty() && number != "-1");
        ["http", "https"].contains(&&*scheme.to_ascii_lowercase()).then_some(())?;
        Some(Self {
            page: page.to_owned(),
            endpoint: value("h")?,
            project: value("p").filter(|name| Self::is_name(name))?,
            instance: value("i").filter(|id| Self::is_name(id))?,
            sub_query: sub_query.map(|number| number.parse()).transpose().ok()?,
            // Stars are what masking leaves of a token.
            token: value("token").filter(|token| token.contains(|c| c != '*')),
        })
    }

    /// The links in a log, each with its line.
    pub(super) fn all_in(text: &str) -> impl Iterator<Item = (usize, Self)> {
        let has_any = memchr::memmem::find(text.as_bytes(), b"http").is_some();
        let lines = (1..).zip(text.lines()).take_while(move |_| has_any);
        lines.filter(|(_, line)| line.contains("http")).filter_map(|(number, line)| {
            let mut words = line.split(|c: char| c.is_whitespace() || "\"'<>()[],".contains(c));
            Some((number, words.find_map(|word| Self::parse(&word[word.find("http")?..]))?))
        })
    }

    /// Whether a project or an instance can be called so. Such a name is safe in a request's path.
    pub fn is_name(text: &str) -> bool {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    }

    /// Whether this has the shape of an instance id: the time of submission, then letters and digits.
    pub fn is_instance_id(text: &str) -> bool {
        Self::is_name(text)
            && text.contains(|c: char| c.is_ascii_alphabetic())
            && super::names::submitted_at(text).is_some()
    }
}

/// An address without its user, password or query, and without what a shell or a terminal would obey.
fn shown(address: &str) -> String {
    let address = address.split(['?', '#']).next().unwrap_or_default();
    let (scheme, rest) = address.split_once("://").unwrap_or(("https", address));
    let plain = format!("{scheme}://{}", rest.rsplit('@').next().unwrap_or_default());
    plain.chars().filter(|&c| c.is_ascii_alphanumeric() || ":/._-[]".contains(c)).collect()
}

impl fmt::Display for Link {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (page, endpoint) = (shown(&self.page), shown(&self.endpoint));
        write!(out, "{page}?h={endpoint}&p={}&i={}", self.project, self.instance)?;
        self.sub_query.map_or(Ok(()), |number| write!(out, "&subQuery={number}"))
    }
}
