//! What can go wrong with a store, in the user's words.

use http::StatusCode;

use super::location::Service;
use crate::say;
use crate::source::{Error, Kind, Message};

/// A failure that only stores have.
#[derive(Debug, PartialEq)]
pub enum Trouble {
    BadAddress,
    KeysInAddress,
    ForeignHost,
    OtherAccount,
    NoEndpoint,
    BadSetting,
    NoKeys,
    Refused(StatusCode),
    OtherRegion(String),
    Redirected,
    NotFound,
    Changed,
    Failed(StatusCode),
    Nonsense,
}

impl Trouble {
    pub fn at(self, service: Service) -> Error {
        let endpoint = endpoint(service);
        let (kind, cause, next_step) = match self {
            Self::BadAddress => (
                Kind::BadAddress,
                say!("this is not the address of a store", "这不是有效的存储地址"),
                form(service),
            ),
            Self::KeysInAddress => (
                Kind::BadAddress,
                say!(
                    "the address holds keys or a query, which unskew does not take from it",
                    "地址中带有密钥或查询参数，unskew 不从地址中读取它们"
                ),
                keys(service),
            ),
            Self::ForeignHost => (
                Kind::Untrusted,
                say!(
                    "the address names a host that is not the vendor's, so no keys were sent",
                    "地址中的主机不属于云厂商，因此没有发送密钥"
                ),
                form(service),
            ),
            Self::OtherAccount => (
                Kind::Untrusted,
                say!(
                    "the keys are for another storage account, so they were not sent",
                    "密钥属于另一个存储账户，因此没有发送"
                ),
                say!(
                    "set AZURE_STORAGE_ACCOUNT_NAME and the keys for the account in the address",
                    "请把 AZURE_STORAGE_ACCOUNT_NAME 和密钥设为地址中那个账户的"
                ),
            ),
            Self::NoEndpoint => (
                Kind::BadSetting,
                say!("the bucket's endpoint is not known", "不知道该 bucket 的 endpoint"),
                say!(
                    "set OSS_ENDPOINT, for example to oss-cn-hangzhou.aliyuncs.com",
                    "请设置 OSS_ENDPOINT，例如 oss-cn-hangzhou.aliyuncs.com"
                ),
            ),
            Self::BadSetting => (
                Kind::BadSetting,
                say!("the store's settings are not valid", "存储的配置无效"),
                say!("check {endpoint} and the keys", "请检查 {endpoint} 和密钥"),
            ),
            Self::NoKeys => (
                Kind::NoCredentials,
                say!("no usable keys were found for the store", "没有找到该存储可用的密钥"),
                keys(service),
            ),
            Self::Refused(status) => (
                Kind::Denied,
                say!(
                    "the store answered {status}: the keys are wrong or expired, or have no permission to read and list this path",
                    "存储返回 {status}：密钥有误或已过期，或者无权读取和列出该路径"
                ),
                keys(service),
            ),
            Self::OtherRegion(region) => (
                Kind::BadSetting,
                say!("the bucket is in the region {region}", "该 bucket 位于 {region} 区域"),
                say!("set AWS_REGION={region}", "请设置 AWS_REGION={region}"),
            ),
            Self::Redirected => (
                Kind::Untrusted,
                say!(
                    "the store answered with a redirect, which credentials may not follow",
                    "存储返回了重定向，而凭据不能随之转发"
                ),
                say!(
                    "check that {endpoint} names the store itself, not a login gateway",
                    "请确认 {endpoint} 指向存储本身，而不是登录网关"
                ),
            ),
            Self::NotFound => (
                Kind::NotFound,
                say!("there is nothing at this address", "该地址下没有内容"),
                say!(
                    "check the bucket and the path; a running application's log ends in .inprogress",
                    "请检查 bucket 和路径；运行中应用的日志以 .inprogress 结尾"
                ),
            ),
            Self::Changed => (
                Kind::CutOff,
                say!("the file changed while it was read", "文件在读取过程中发生了变化"),
                say!("try again, or wait for the job to end", "请重试，或等作业结束后再读"),
            ),
            Self::Failed(status) => (
                Kind::Server,
                say!("the store answered {status}", "存储返回 {status}"),
                say!("it is busy or failing; try again later", "服务繁忙或出现故障，请稍后重试"),
            ),
            Self::Nonsense => (
                Kind::Server,
                say!("the answer is not that of such a store", "响应不符合这种存储的协议"),
                say!("check {endpoint}", "请检查 {endpoint}"),
            ),
        };
        Error::new(kind, cause, next_step)
    }
}

fn form(service: Service) -> Message {
    let form = match service {
        Service::S3 => "s3://BUCKET/PATH",
        Service::Oss => "oss://BUCKET/PATH",
        Service::Gcs => "gs://BUCKET/PATH",
        Service::Azure => "abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH",
        Service::WebHdfs { .. } => "webhdfs://HOST:PORT/PATH",
    };
    say!("write it as {form}", "请写成 {form}")
}

fn endpoint(service: Service) -> &'static str {
    match service {
        Service::S3 => "AWS_ENDPOINT_URL",
        Service::Oss => "OSS_ENDPOINT",
        Service::Gcs => "STORAGE_EMULATOR_HOST",
        Service::Azure => "AZURE_STORAGE_ENDPOINT",
        Service::WebHdfs { .. } => "HOST:PORT",
    }
}

fn keys(service: Service) -> Message {
    let (first, second) = match service {
        Service::S3 => ("AWS_ACCESS_KEY_ID + AWS_SECRET_ACCESS_KEY", "AWS_PROFILE"),
        Service::Oss => (
            "OSS_ACCESS_KEY_ID + OSS_ACCESS_KEY_SECRET",
            "ALIBABA_CLOUD_ACCESS_KEY_ID + ALIBABA_CLOUD_ACCESS_KEY_SECRET",
        ),
        Service::Gcs => ("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_OAUTH_ACCESS_TOKEN"),
        Service::Azure => ("AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_SAS_TOKEN"),
        Service::WebHdfs { .. } => {
            return say!(
                "name the active name node, and set HADOOP_USER_NAME, or with Kerberos WEBHDFS_HOST and WEBHDFS_DELEGATION_TOKEN",
                "请使用 active NameNode 的地址，并设置 HADOOP_USER_NAME；启用 Kerberos 时设置 WEBHDFS_HOST 和 WEBHDFS_DELEGATION_TOKEN"
            );
        }
    };
    say!("set {first}, or {second}", "请设置 {first}，或 {second}")
}
