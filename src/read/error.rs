use crate::profile::Engine;
use crate::{Message, say};

/// Why an input could not be read, and where.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.message())]
pub struct ReadError {
    /// What is wrong.
    pub fault: Fault,
    /// The line that it is on, counting from 1.
    pub line: Option<u64>,
    /// Whose export it seems to be, so that the message can say how to get a good one.
    pub engine: Option<Engine>,
}

/// What is wrong with an input.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.message())]
pub enum Fault {
    /// The system could not read it.
    Io(std::io::Error),
    /// It holds nothing but white space.
    Empty,
    /// No reader knows its format.
    Unrecognised,
    /// It is not text in the named encoding.
    Encoding(&'static str),
    /// It ends too early. The sentence says where.
    CutOff(Message),
    /// Names the value at fault and what was expected. Never quotes a whole line, which may hold a token.
    Malformed(Message),
    /// It is too large to read in bounded memory. The sentence names the limit.
    Limit(Message),
}

impl Fault {
    /// What is wrong, in every language.
    pub fn message(&self) -> Message {
        match self {
            Self::Io(error) => error.into(),
            Self::Empty => say!("the file is empty", "文件是空的"),
            Self::Unrecognised => say!(
                "this is not a MaxCompute, Spark or Greenplum export, nor a task table",
                "这不是 MaxCompute、Spark 或 Greenplum 的导出文件，也不是任务表"
            ),
            Self::Encoding(name) => say!(
                "the text is not {name}; if it was saved on a Chinese Windows it is GBK: pass `--encoding gbk`",
                "文本不是 {name} 编码；中文 Windows 上保存的文件通常是 GBK，请加上 `--encoding gbk`"
            ),
            Self::CutOff(message) | Self::Malformed(message) | Self::Limit(message) => {
                message.clone()
            }
        }
    }

    pub(super) fn of(self, engine: Engine) -> ReadError {
        ReadError { fault: self, line: None, engine: Some(engine) }
    }
}

/// A fault that was found inside a `Read` travels as an I/O error, and is itself again here.
impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

impl ReadError {
    /// What is wrong and on which line, in every language.
    pub fn message(&self) -> Message {
        let fault = self.fault.message();
        match self.line {
            Some(line) => say!("line {line}", "第 {line} 行").colon(&fault),
            None => fault,
        }
    }

    pub(super) fn at_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }
}

impl<F: Into<Fault>> From<F> for ReadError {
    fn from(fault: F) -> Self {
        Self { fault: fault.into(), line: None, engine: None }
    }
}
