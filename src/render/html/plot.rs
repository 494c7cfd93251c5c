//! Marks between two axes. Across, positions are percentages; down, they are pixels.

use askama::Template;

use super::axis::{Axis, Tick};
use super::places::Link;
use super::{Key, Tone};

pub(super) const HEIGHT: f64 = 168.0;

/// A line of a label.
pub(super) const LABEL_HEIGHT: f64 = 18.0;

#[derive(Template, Default)]
#[template(path = "plot.html")]
pub(super) struct Plot {
    pub title: String,
    pub anchor: Option<String>,
    /// `None` takes the colour of its card.
    pub tone: Option<Tone>,
    pub links: Vec<Link>,
    pub notes: Vec<String>,
    pub height: f64,
    pub across: Vec<Tick>,
    pub up: Vec<Tick>,
    /// The names of columns.
    pub below: Vec<Tick>,
    /// The names of rows, each with its height in pixels.
    pub beside: Vec<(f64, String)>,
    pub bars: Vec<Mark>,
    pub dots: Vec<Mark>,
    pub labels: Vec<Label>,
    pub legend: Vec<Key>,
}

#[derive(Default)]
pub(super) struct Mark {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub class: &'static str,
    pub tip: String,
}

pub(super) struct Label {
    pub x: f64,
    pub y: f64,
    pub anchor: &'static str,
    pub text: String,
}

impl Label {
    /// Above a mark that runs from `left` to `right`, on the side that has room.
    pub fn above(left: f64, right: f64, top: f64, text: String) -> Self {
        let (x, anchor) = if left + right > 100.0 { (right, "end") } else { (left, "start") };
        Self { x, y: top - 5.0, anchor, text }
    }

    pub fn beside(dot: &Mark, text: String) -> Self {
        let (x, anchor) = if dot.x > 50.0 { (dot.x - 3.0, "end") } else { (dot.x + 3.0, "start") };
        Self { x, y: dot.y + 4.0, anchor, text }
    }
}

impl Plot {
    /// A named bar for each value. The last is the one to notice.
    pub fn named_bars(title: String, values: &[(&str, f64)], axis: Axis) -> Self {
        const ROW: f64 = 42.0;
        let height = ROW * values.len() as f64;
        let mut plot = Self { title, height, across: axis.ticks(), ..Self::default() };
        for (at, &(name, value)) in values.iter().enumerate() {
            let y = ROW * at as f64 + LABEL_HEIGHT;
            let class = if at + 1 == values.len() { "tail" } else { "task" };
            let tip = format!("{name} {}", axis.label(value));
            plot.labels.push(Label::above(0.0, 0.0, y, tip.clone()));
            plot.bars.push(Mark { x: 0.0, y, width: axis.at(value), height: 14.0, class, tip });
        }
        plot
    }

    /// A column for each value. The named ones stand out, and have a label unless it would run into an earlier one.
    pub fn columns(title: String, values: &[f64], named: &[(usize, String)], axis: Axis) -> Self {
        /// The part of a phone's plot that a name and a size take.
        const LABEL_WIDTH: f64 = 50.0;
        /// How many lines down its column a label may move.
        const LABEL_LINES: u32 = 3;
        let pitch = 100.0 / values.len() as f64;
        let column = |(at, &value): (usize, &f64)| {
            let height = axis.at(value) * HEIGHT / 100.0;
            Mark {
                x: pitch * (at as f64 + 0.1),
                y: HEIGHT - height,
                width: pitch * 0.8,
                height,
                class: "task",
                tip: axis.label(value),
            }
        };
        let mut bars: Vec<Mark> = values.iter().enumerate().map(column).collect();
        let mut labels: Vec<Label> = Vec::new();
        for (at, name) in named {
            let Some(bar) = bars.get_mut(*at).filter(|bar| bar.class != "tail") else { continue };
            (bar.class, bar.tip) = ("tail", name.clone());
            let mut label = Label::above(bar.x, bar.x + bar.width, bar.y, name.clone());
            let left = |it: &Label| if it.anchor == "end" { it.x - LABEL_WIDTH } else { it.x };
            let own_left = left(&label);
            let is_clear = |y: &f64| {
                labels.iter().all(|other| {
                    (left(other) - own_left).abs() >= LABEL_WIDTH
                        || (other.y - y).abs() >= LABEL_HEIGHT
                })
            };
            let lines = (0..LABEL_LINES).map(|line| label.y + LABEL_HEIGHT * f64::from(line));
            if let Some(y) = lines.filter(|&y| y < HEIGHT).find(is_clear) {
                if y > label.y {
                    // Below the column's top, it stands beside the column.
                    label.x =
                        if label.anchor == "end" { bar.x - 1.0 } else { bar.x + bar.width + 1.0 };
                }
                label.y = y;
                labels.push(label);
            }
        }
        Self { title, height: HEIGHT, up: axis.ticks(), bars, labels, ..Self::default() }
    }

    /// What a screen reader says in place of the picture.
    fn description(&self) -> String {
        let labels = self.labels.iter().map(|label| label.text.as_str());
        [self.title.as_str()].into_iter().chain(labels).collect::<Vec<_>>().join("; ")
    }
}
