//! A small signed-in client.

use std::time::Duration;

use azure_simulator::{Service, Settings, Simulator};
use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

/// Long enough that what is slow or lagging stays so for a whole test.
pub const FOREVER: Duration = Duration::from_secs(3600);

pub struct Caller {
    pub azure: Simulator,
    pub http: Client,
    /// A group that exists.
    pub group: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.unwrap();
        Self { status, headers, json: serde_json::from_str(&text).unwrap_or_default(), text }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn error(&self) -> (u16, &str) {
        let in_json =
            ["/error/code", "/code", "/Error/Code"].iter().find_map(|place| self.json.pointer(place)?.as_str());
        let in_xml = self.text.split("<Code>").nth(1).and_then(|rest| rest.split('<').next());
        (self.status, in_json.or(in_xml).unwrap_or_default())
    }
}

pub fn eastus() -> Value {
    json!({"location": "eastus"})
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

impl Caller {
    pub fn new(settings: Settings) -> Self {
        let azure = Simulator::start(settings).unwrap();
        let group = azure.group_id("Fleet");
        azure.seed(&group, eastus());
        Self { http: azure.client(), azure, group }
    }

    pub fn id(&self, tail: &str) -> String {
        format!("{}/providers/Microsoft.{tail}", self.group)
    }

    pub fn request(&self, service: Service, method: &str, url: &str) -> RequestBuilder {
        let url = if url.starts_with('/') { self.azure.url(service) + url } else { url.into() };
        self.http.request(method.parse().unwrap(), url).bearer_auth(self.azure.access_token(service))
    }

    pub fn arm(&self, method: &str, id: &str) -> RequestBuilder {
        let versions = [
            ("Authorization", "2022-04-01"),
            ("ManagedIdentity", "2024-11-30"),
            ("Network/privateDnsZones", "2024-06-01"),
            ("Network/dnsZones", "2018-05-01"),
            ("Network/", "2023-11-01"),
            ("Storage/", "2024-01-01"),
        ];
        let version = versions.iter().find(|(part, _)| id.contains(part)).map_or("2021-04-01", |(_, version)| version);
        self.request(Service::Arm, method, id).query(&[("api-version", version)])
    }

    pub async fn get(&self, id: &str) -> Answer {
        Answer::to(self.arm("GET", id)).await
    }

    pub async fn put(&self, id: &str, body: Value) -> Answer {
        Answer::to(self.arm("PUT", id).json(&body)).await
    }

    pub async fn delete(&self, id: &str) -> Answer {
        Answer::to(self.arm("DELETE", id)).await
    }

    pub async fn follow(&self, url: &str) -> Answer {
        Answer::to(self.request(Service::Arm, "GET", url)).await
    }

    /// The last reply of the operation that `first` began, or `first` if it began none.
    pub async fn finish(&self, first: Answer) -> Answer {
        let location = first.header("location").filter(|_| first.status == 202);
        let Some(url) = first.header("azure-asyncoperation").or(location) else { return first };
        loop {
            let answer = self.follow(url).await;
            if answer.status != 202 && answer.json["status"] != "InProgress" {
                return answer;
            }
        }
    }

    /// The items of all pages.
    pub async fn list(&self, path: &str) -> Vec<Value> {
        let (mut page, mut all) = (self.get(path).await, Vec::new());
        loop {
            all.extend(page.json["value"].as_array().unwrap().clone());
            let Some(next) = page.json["nextLink"].as_str() else { return all };
            page = self.follow(next).await;
        }
    }
}
