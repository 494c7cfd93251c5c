use std::fmt;

/// A number that the export may lack: an `Option` in half the room, as a job has millions.
///
/// ```
/// use unskew::profile::Task;
///
/// let task = Task { rows: Some(7).into(), ..Task::default() };
/// assert_eq!((task.rows.get(), task.bytes.get()), (Some(7), None));
/// ```
#[derive(Clone, Copy)]
pub struct Figure<T>(T);

macro_rules! figure {
    ($number:ty, $unknown:expr, $is_unknown:expr, $stored:expr) => {
        impl Figure<$number> {
            /// The number, if it is known.
            #[inline]
            pub fn get(self) -> Option<$number> {
                (!$is_unknown(self.0)).then_some(self.0)
            }
        }

        impl From<Option<$number>> for Figure<$number> {
            #[inline]
            fn from(number: Option<$number>) -> Self {
                Self(number.map_or($unknown, $stored))
            }
        }

        impl Default for Figure<$number> {
            #[inline]
            fn default() -> Self {
                None.into()
            }
        }

        impl PartialEq for Figure<$number> {
            fn eq(&self, other: &Self) -> bool {
                self.get() == other.get()
            }
        }

        impl fmt::Debug for Figure<$number> {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.get().fmt(formatter)
            }
        }
    };
}

figure!(f64, f64::NAN, f64::is_nan, std::convert::identity);
figure!(f32, f32::NAN, f32::is_nan, std::convert::identity);
// A count that saturated stays known.
figure!(u64, u64::MAX, |count| count == u64::MAX, |count| count.min(u64::MAX - 1));
