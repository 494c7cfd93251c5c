//! The place in a profile for the queries that are no longer in it.

use std::any::Any;
use std::sync::Arc;

/// What is left of the queries that a long log's reader let go. Only the report can read it.
#[derive(Debug, Clone, Default)]
pub struct SummedUp(Option<Arc<dyn Any + Send + Sync>>);

impl SummedUp {
    pub(crate) fn new(summary: impl Any + Send + Sync) -> Self {
        Self(Some(Arc::new(summary)))
    }

    pub(crate) fn get<T: Any>(&self) -> Option<&T> {
        self.0.as_ref()?.downcast_ref()
    }
}

impl PartialEq for SummedUp {
    fn eq(&self, other: &Self) -> bool {
        let address = |it: &Self| it.0.as_ref().map(|summary| Arc::as_ptr(summary).cast::<()>());
        address(self) == address(other)
    }
}
