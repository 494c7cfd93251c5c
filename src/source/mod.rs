//! A path, link or bucket → an export. This is the only folder that touches the network, and it
//! does so only when an [`Address`] that names another machine is opened, listed or saved.
//!
//! ```no_run
//! use unskew::source::Address;
//!
//! let address = Address::from("http://history:18080/history/application_1700000000000_0007/jobs/");
//! let profile = address.open(Default::default())?.into_profile()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod error;
#[cfg(feature = "remote")]
mod history;
#[cfg(feature = "remote")]
mod http;
#[cfg(feature = "remote")]
mod maxcompute;
#[cfg(feature = "remote")]
mod store;

pub use crate::Message;
pub use address::{Address, Link};
pub use error::{Error, Kind, Trouble};

use std::io::Write;
use std::time::SystemTime;

use crate::read::{Opened, Options};

/// Every source, in the order in which they are offered a link. The least particular comes last.
const SOURCES: &[&dyn Source] = &[
    #[cfg(feature = "remote")]
    &maxcompute::MaxCompute,
    #[cfg(feature = "remote")]
    &history::History,
    #[cfg(feature = "remote")]
    &store::Store,
    // Whatever else has a scheme.
    &address::Unknown,
];

/// A kind of service that holds exports. Each method takes the link as it was pasted.
trait Source: Sync {
    /// Whether the link is this source's. It looks at the text alone, because every file name that
    /// does not exist is offered too.
    fn recognises(&self, link: &str) -> bool;

    /// The link without its secrets, for reports and messages.
    fn shown(&self, link: &str) -> String {
        address::without_secrets(link)
    }

    /// Whether `shown` still opens the run, so that a suggested command may use it.
    fn is_whole(&self, link: &str, shown: &str) -> bool {
        link == shown
    }

    /// The export of one run, with the job's SQL where the service has it.
    fn open(&self, link: &str, options: Options) -> Result<Opened, Error>;

    /// Links to the runs under this one, leaving out those that ended before `since`. A link to one
    /// run lists itself.
    fn list(&self, link: &str, since: Option<SystemTime>) -> Result<Vec<String>, Error>;

    /// Writes one file that opens as the link does, without the link's own secrets.
    fn save(&self, link: &str, options: Options, file: &mut dyn Write) -> Result<(), Error>;
}
