//! What can go wrong with a MaxCompute address, each with its next step.

use std::io;
use std::path::Path;

use jiff::Timestamp;

use super::endpoint::Endpoint;
use crate::read::MaxComputeLink as Link;
use crate::say;
use crate::source::{Error, Kind};

pub fn incomplete_link() -> Error {
    Error::new(
        Kind::BadAddress,
        say!(
            "the address does not name an endpoint, a project and an instance",
            "地址中缺少 Endpoint、项目或 Instance ID"
        ),
        say!(
            "copy the whole link and put it in single quotes, since a shell cuts it at the first &; or write odps://PROJECT/INSTANCE",
            "请复制完整的链接并加上单引号，否则 shell 会在第一个 & 处截断；也可以写成 odps://PROJECT/INSTANCE"
        ),
    )
}

pub fn whole_project(project: &str) -> Error {
    Error::new(
        Kind::BadAddress,
        say!("this names a project, not a job", "这是一个项目，而不是作业"),
        say!(
            "run `unskew scan odps://{project} --since 1d` to rank its jobs",
            "运行 `unskew scan odps://{project} --since 1d` 可对其中的作业排序"
        ),
    )
}

pub fn expired(expiry: Timestamp, link: &Link) -> Error {
    let id = &link.instance;
    Error::new(
        Kind::Expired,
        say!("the link's token expired at {expiry}", "链接中的 token 已于 {expiry} 过期"),
        say!(
            "get a new link with `wait {id};` in odpscmd, or set your access key and run `unskew analyze '{link}'`",
            "请在 odpscmd 中执行 `wait {id};` 获取新链接，或配置 AccessKey 后运行 `unskew analyze '{link}'`"
        ),
    )
}

pub fn no_keys() -> Error {
    Error::new(
        Kind::NoCredentials,
        say!(
            "the address has no token, and no access key is set",
            "地址中没有 token，也没有配置 AccessKey"
        ),
        say!(
            "set ALIBABA_CLOUD_ACCESS_KEY_ID and ALIBABA_CLOUD_ACCESS_KEY_SECRET, or name odpscmd's odps_config.ini in ODPS_CONFIG_FILE; with only a browser, see `unskew explain maxcompute`",
            "请设置 ALIBABA_CLOUD_ACCESS_KEY_ID 和 ALIBABA_CLOUD_ACCESS_KEY_SECRET，或用 ODPS_CONFIG_FILE 指定 odpscmd 的 odps_config.ini；只能用浏览器时，请参阅 `unskew explain maxcompute`"
        ),
    )
}

pub fn config_unread(path: &Path, error: &io::Error) -> Error {
    let path = path.display();
    Error::new(
        Kind::BadSetting,
        say!("cannot read {path} ({error})", "无法读取 {path}（{error}）"),
        say!(
            "name a readable odps_config.ini in ODPS_CONFIG_FILE",
            "请用 ODPS_CONFIG_FILE 指定可读的 odps_config.ini"
        ),
    )
}

pub fn bad_endpoint() -> Error {
    Error::new(
        Kind::BadSetting,
        say!(
            "the endpoint is not set, or is not a plain HTTP address",
            "没有配置 Endpoint，或它不是普通的 HTTP 地址"
        ),
        say!(
            "set ODPS_ENDPOINT to an address such as https://service.cn-hangzhou.maxcompute.aliyun.com/api",
            "请设置 ODPS_ENDPOINT，例如 https://service.cn-hangzhou.maxcompute.aliyun.com/api"
        ),
    )
}

pub fn no_project() -> Error {
    Error::new(
        Kind::BadSetting,
        say!(
            "no file has this name, and as an instance id it needs a project",
            "没有这个文件；如果它是 Instance ID，还需要指定项目"
        ),
        say!(
            "set ODPS_PROJECT_NAME, or write odps://PROJECT/INSTANCE",
            "请设置 ODPS_PROJECT_NAME，或写成 odps://PROJECT/INSTANCE"
        ),
    )
}

pub fn untrusted() -> Error {
    Error::new(
        Kind::Untrusted,
        say!(
            "the link's endpoint is not one of MaxCompute's, so nothing signed with your key was sent there",
            "链接中的 Endpoint 不属于 MaxCompute，因此没有向它发送用你的密钥签名的请求"
        ),
        say!(
            "set ODPS_ENDPOINT to the endpoint that you use",
            "请把 ODPS_ENDPOINT 设为你平时使用的 Endpoint"
        ),
    )
}

pub fn moved() -> Error {
    Error::new(
        Kind::Untrusted,
        say!(
            "the endpoint redirects to another server, to which credentials are not passed on",
            "Endpoint 重定向到了另一台服务器，凭据不会随之发送"
        ),
        say!(
            "set ODPS_ENDPOINT to the service's own address, and use your access key",
            "请把 ODPS_ENDPOINT 设为服务本身的地址，并使用 AccessKey"
        ),
    )
}

pub fn private(endpoint: &Endpoint) -> Error {
    let (host, public) = (endpoint.host(), endpoint.public_twin());
    Error::new(
        Kind::Unreachable,
        say!(
            "cannot reach {host}, which answers only inside a VPC of Alibaba Cloud",
            "无法连接 {host}，它只能在阿里云 VPC 内访问"
        ),
        say!(
            "run this inside the VPC, or set ODPS_ENDPOINT={public}",
            "请在 VPC 内运行，或设置 ODPS_ENDPOINT={public}"
        ),
    )
}

pub fn not_found(code: &str, project: &str) -> Error {
    Error::new(
        Kind::NotFound,
        say!(
            "the service knows no such job or project ({code})",
            "服务端找不到该作业或项目（{code}）"
        ),
        say!(
            "check the id, the project {project} and the endpoint's region; a job may be dropped after three days",
            "请检查 Instance ID、项目 {project} 和 Endpoint 所在的地域；作业可能在三天后被清除"
        ),
    )
}

pub fn no_permission(code: &str, project: &str) -> Error {
    Error::new(
        Kind::Denied,
        say!("you have no permission to read this ({code})", "没有读取权限（{code}）"),
        say!(
            "ask the owner of project {project} for Read on the instance, or List on the project for a scan; or ask the job's owner for a LogView link with a token",
            "请向项目 {project} 的所有者申请该 Instance 的 Read 权限（批量扫描需要项目的 List 权限），或请作业所有者提供带 token 的 LogView 链接"
        ),
    )
}

pub fn token_refused(code: &str) -> Error {
    Error::new(
        Kind::Denied,
        say!(
            "the service refused the link's token ({code})",
            "服务端拒绝了链接中的 token（{code}）"
        ),
        say!(
            "copy the whole link again, or leave out `&token=…` and set your access key",
            "请重新复制完整的链接，或去掉 `&token=…` 并配置 AccessKey"
        ),
    )
}

pub fn keys_refused(code: &str) -> Error {
    Error::new(
        Kind::Denied,
        say!(
            "the service refused the signed request ({code})",
            "服务端拒绝了签名后的请求（{code}）"
        ),
        say!(
            "check the access key's id and secret, that an STS token is set and fresh if the key is temporary, and this machine's clock",
            "请检查 AccessKey ID 和 Secret、临时密钥的 STS token 是否已设置且未过期，以及本机时间"
        ),
    )
}

pub fn dropped() -> Error {
    Error::new(
        Kind::NotFound,
        say!(
            "the job has no details: they may be dropped after three days, and a job that ran no workers has none",
            "该作业没有详情：详情可能在三天后被清除，没有启动实例的作业也没有详情"
        ),
        say!(
            "pass a Summary from the scheduler's log, or run the job again and keep it with `unskew fetch`",
            "请传入调度日志中的 Summary，或重跑作业并用 `unskew fetch` 保存"
        ),
    )
}

pub fn not_started() -> Error {
    Error::new(
        Kind::NotFound,
        say!("the job has not started any workers yet", "该作业还没有启动任何实例"),
        say!("try again once it has left the queue", "请等它排队结束后再试"),
    )
}

pub fn senseless() -> Error {
    Error::new(
        Kind::Server,
        say!("the answer is not what MaxCompute's API sends", "响应不符合 MaxCompute API 的格式"),
        say!(
            "check that the endpoint is the API, which usually ends in /api, and try again",
            "请确认 Endpoint 是 API 地址（通常以 /api 结尾），然后重试"
        ),
    )
}
