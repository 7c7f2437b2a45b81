//! The protocol's calls: each decodes its request, asks a handler, and encodes the reply.

use futures::stream;
use schema::{Block, Diagnostic, Result, Value};
use serde_json::Value as Json;
use tfplugin_proto as proto;
use tonic::{Request, Response, Status};

use super::dispatch::{Dispatcher, checked_config, find};
use crate::wire::{self, decode, encode};
use crate::{ImportKey, ResourceHandler, Stored};

type Reply<T> = std::result::Result<Response<T>, Status>;

#[async_trait::async_trait]
impl<S: Send + Sync + 'static> proto::provider_server::Provider for Dispatcher<S> {
    type ListResourceStream = stream::Iter<std::vec::IntoIter<std::result::Result<proto::ListEvent, Status>>>;

    async fn get_provider_schema(&self, _: Request<proto::Empty>) -> Reply<proto::ProviderSchemas> {
        let provider = &self.provider;
        let named = |name: &str, block: &Block| (name.to_owned(), wire::schema(block));
        let resources = provider.resources.iter();
        Ok(Response::new(proto::ProviderSchemas {
            provider: Some(wire::schema(provider.config)),
            list_resources: resources.clone().filter_map(|(name, h)| Some(named(name, h.list_schema()?))).collect(),
            resources: resources
                .map(|(name, h)| ((*name).into(), wire::resource_schema(h.schema(), h.version())))
                .collect(),
            data_sources: provider.data_sources.iter().map(|(name, h)| named(name, h.schema())).collect(),
            ephemeral_resources: provider.ephemeral_resources.iter().map(|(name, h)| named(name, h.schema())).collect(),
            capabilities: Some(proto::Capabilities {
                plan_destroy: true,
                schema_call_optional: true,
                move_resource_state: true,
            }),
        }))
    }

    async fn get_resource_identity_schemas(&self, _: Request<proto::Empty>) -> Reply<proto::IdentitySchemas> {
        let identities = self.provider.resources.iter().map(|(name, h)| (name, wire::identity_block(h.schema())));
        let resources = identities
            .filter(|(_, identity)| !identity.fields.is_empty())
            .map(|(name, identity)| ((*name).to_owned(), wire::identity_schema(&identity)));
        Ok(Response::new(proto::IdentitySchemas { resources: resources.collect() }))
    }

    async fn validate_provider_config(
        &self,
        request: Request<proto::ValidateProviderRequest>,
    ) -> Reply<proto::ValidateProviderReply> {
        let diagnostics = self.validate(Ok(self.provider.config), request.get_ref().config.as_ref()).await.diagnostics;
        Ok(Response::new(proto::ValidateProviderReply { diagnostics }))
    }

    async fn configure_provider(&self, request: Request<proto::ConfigureRequest>) -> Reply<proto::DiagnosticsReply> {
        let call = self.call();
        let ((), diagnostics) = self
            .guarded(&call, async {
                self.configure(checked_config(&call, self.provider.config, request.get_ref().config.as_ref())?);
                Ok(())
            })
            .await;
        Ok(Response::new(proto::DiagnosticsReply { diagnostics }))
    }

    async fn stop_provider(&self, _: Request<proto::Empty>) -> Reply<proto::Empty> {
        self.stop();
        Ok(Response::new(proto::Empty {}))
    }

    async fn validate_resource_config(&self, request: Request<proto::ConfigRequest>) -> Reply<proto::DiagnosticsReply> {
        let request = request.get_ref();
        let block = self.resource(&request.type_name).map(ResourceHandler::schema);
        Ok(Response::new(self.validate(block, request.config.as_ref()).await))
    }

    async fn upgrade_resource_state(&self, request: Request<proto::UpgradeRequest>) -> Reply<proto::ValueReply> {
        let request = request.get_ref();
        let (value, diagnostics) = self
            .guarded(&self.call(), async {
                let handler = self.resource(&request.type_name)?;
                if request.version > handler.version() {
                    let detail = "A later release of this provider wrote the state. Upgrade the provider to open it.";
                    return Err(Diagnostic::error("State is too new", detail));
                }
                let mut state = parse_raw(request.raw.as_ref())?;
                handler.upgrade(request.version, &mut state)?;
                Ok(Some(encode_state(handler.schema(), &Value::from(&state))))
            })
            .await;
        Ok(Response::new(proto::ValueReply { value, diagnostics }))
    }

    async fn upgrade_resource_identity(&self, request: Request<proto::UpgradeRequest>) -> Reply<proto::IdentityReply> {
        let request = request.get_ref();
        let (identity, diagnostics) = self
            .guarded(&self.call(), async {
                Ok(identity(
                    self.resource(&request.type_name)?.schema(),
                    &Value::from(&parse_raw(request.raw.as_ref())?),
                ))
            })
            .await;
        Ok(Response::new(proto::IdentityReply { identity, diagnostics }))
    }

    async fn read_resource(&self, request: Request<proto::ReadRequest>) -> Reply<proto::ReadReply> {
        let (request, call) = (request.into_inner(), self.call());
        let (Encoded { state, private, identity }, diagnostics) = self
            .guarded(&call, async {
                let handler = self.resource(&request.type_name)?;
                let prior =
                    Stored { state: decode(handler.schema(), request.state.as_ref())?, private: request.private };
                Ok(Encoded::new(handler.schema(), handler.read(&call, prior).await?))
            })
            .await;
        Ok(Response::new(proto::ReadReply { state, private, identity, diagnostics }))
    }

    async fn plan_resource_change(&self, request: Request<proto::PlanRequest>) -> Reply<proto::PlanReply> {
        let (request, call) = (request.into_inner(), self.call());
        let (reply, diagnostics) = self
            .guarded(&call, async {
                let handler = self.resource(&request.type_name)?;
                let prior =
                    Stored { state: decode(handler.schema(), request.prior.as_ref())?, private: request.private };
                let config = checked_config(&call, handler.schema(), request.config.as_ref())?;
                let planned = handler.plan(&call, prior, config).await?;
                Ok(proto::PlanReply {
                    planned: Some(encode_state(handler.schema(), &planned.stored.state)),
                    requires_replace: planned.requires_replace.iter().map(wire::path).collect(),
                    private: planned.stored.private,
                    identity: request.identity,
                    diagnostics: Vec::new(),
                })
            })
            .await;
        Ok(Response::new(proto::PlanReply { diagnostics, ..reply }))
    }

    async fn apply_resource_change(&self, request: Request<proto::ApplyRequest>) -> Reply<proto::ApplyReply> {
        let (request, call) = (request.into_inner(), self.apply_call());
        let (Encoded { state, private, identity }, diagnostics) = self
            .guarded(&call, async {
                let handler = self.resource(&request.type_name)?;
                let block = handler.schema();
                let prior = decode(block, request.prior.as_ref())?;
                let planned =
                    Stored { state: decode(block, request.planned.as_ref())?, private: request.private.clone() };
                let config = checked_config(&call, block, request.config.as_ref())?;
                Ok(Encoded::new(block, handler.apply(&call, prior, planned, config).await?))
            })
            .await;
        let (state, private) = if state.is_some() { (state, private) } else { (request.prior, request.private) };
        Ok(Response::new(proto::ApplyReply { state, private, identity, diagnostics }))
    }

    async fn import_resource_state(&self, request: Request<proto::ImportRequest>) -> Reply<proto::ImportReply> {
        let (proto::ImportRequest { type_name, id, identity }, call) = (request.into_inner(), self.call());
        let (resources, diagnostics) = self
            .guarded(&call, async {
                let handler = self.resource(&type_name)?;
                let identity = identity.and_then(|identity| identity.value);
                let key = match decode(&wire::identity_block(handler.schema()), identity.as_ref())? {
                    Value::Null => ImportKey::Id(id),
                    identity => ImportKey::Identity(identity),
                };
                let Encoded { state, private, identity } =
                    Encoded::new(handler.schema(), handler.import(&call, key).await?);
                Ok(vec![proto::import_reply::Resource { type_name, state, private, identity }])
            })
            .await;
        Ok(Response::new(proto::ImportReply { resources, diagnostics }))
    }

    async fn move_resource_state(&self, request: Request<proto::MoveRequest>) -> Reply<proto::MoveReply> {
        let (request, call) = (request.get_ref(), self.call());
        let (Encoded { state, private, identity }, diagnostics) = self
            .guarded(&call, async {
                let (handler, source) = (self.resource(&request.type_name)?, parse_raw(request.source.as_ref())?);
                let moved = handler.move_from(&call, &request.source_type_name, &source).await?;
                Ok(Encoded::new(handler.schema(), moved))
            })
            .await;
        Ok(Response::new(proto::MoveReply { state, private, identity, diagnostics }))
    }

    async fn validate_list_resource_config(
        &self,
        request: Request<proto::ConfigRequest>,
    ) -> Reply<proto::DiagnosticsReply> {
        let request = request.get_ref();
        Ok(Response::new(self.validate(self.list_block(&request.type_name), request.config.as_ref()).await))
    }

    async fn list_resource(&self, request: Request<proto::ListRequest>) -> Reply<Self::ListResourceStream> {
        let (request, call) = (request.get_ref(), self.call());
        let (mut events, diagnostics) = self
            .guarded(&call, async {
                let handler = self.resource(&request.type_name)?;
                let config = checked_config(&call, self.list_block(&request.type_name)?, request.config.as_ref())?;
                let found = handler.list(&call, config).await?.into_iter();
                let events =
                    found.take(usize::try_from(request.limit).unwrap_or(usize::MAX)).map(|listed| proto::ListEvent {
                        identity: identity(handler.schema(), &listed.state),
                        state: request.include_state.then(|| encode_state(handler.schema(), &listed.state)),
                        display_name: listed.display_name,
                        diagnostics: Vec::new(),
                    });
                Ok(events.map(Ok).collect::<Vec<_>>())
            })
            .await;
        events.extend((!diagnostics.is_empty()).then(|| Ok(proto::ListEvent { diagnostics, ..Default::default() })));
        Ok(Response::new(stream::iter(events)))
    }

    async fn validate_data_resource_config(
        &self,
        request: Request<proto::ConfigRequest>,
    ) -> Reply<proto::DiagnosticsReply> {
        let request = request.get_ref();
        let block = find(&self.provider.data_sources, &request.type_name).map(|handler| handler.schema());
        Ok(Response::new(self.validate(block, request.config.as_ref()).await))
    }

    async fn read_data_source(&self, request: Request<proto::ConfigRequest>) -> Reply<proto::ValueReply> {
        let (request, call) = (request.get_ref(), self.call());
        let (value, diagnostics) = self
            .guarded(&call, async {
                let handler = find(&self.provider.data_sources, &request.type_name)?;
                let config = checked_config(&call, handler.schema(), request.config.as_ref())?;
                Ok(Some(encode_state(handler.schema(), &handler.read(&call, config).await?)))
            })
            .await;
        Ok(Response::new(proto::ValueReply { value, diagnostics }))
    }

    async fn validate_ephemeral_resource_config(
        &self,
        request: Request<proto::ConfigRequest>,
    ) -> Reply<proto::DiagnosticsReply> {
        let request = request.get_ref();
        let block = find(&self.provider.ephemeral_resources, &request.type_name).map(|handler| handler.schema());
        Ok(Response::new(self.validate(block, request.config.as_ref()).await))
    }

    async fn open_ephemeral_resource(&self, request: Request<proto::ConfigRequest>) -> Reply<proto::OpenReply> {
        let (request, call) = (request.get_ref(), self.call());
        let ((result, private), diagnostics) = self
            .guarded(&call, async {
                let handler = find(&self.provider.ephemeral_resources, &request.type_name)?;
                let opened =
                    handler.open(&call, checked_config(&call, handler.schema(), request.config.as_ref())?).await?;
                Ok((Some(encode(handler.schema(), &opened.result)), Some(self.hold(opened.guard))))
            })
            .await;
        Ok(Response::new(proto::OpenReply { result, private, diagnostics }))
    }

    async fn close_ephemeral_resource(&self, request: Request<proto::CloseRequest>) -> Reply<proto::DiagnosticsReply> {
        self.release(request.get_ref().private());
        Ok(Response::new(proto::DiagnosticsReply::default()))
    }
}

impl<S> Dispatcher<S> {
    fn resource(&self, type_name: &str) -> Result<&(dyn ResourceHandler<S> + 'static)> {
        find(&self.provider.resources, type_name)
    }

    fn list_block(&self, type_name: &str) -> Result<&Block> {
        let unlisted = || Diagnostic::error("Unknown type", format!("{type_name} cannot be listed."));
        self.resource(type_name)?.list_schema().ok_or_else(unlisted)
    }

    async fn validate(&self, block: Result<&Block>, config: Option<&proto::DynamicValue>) -> proto::DiagnosticsReply {
        let call = self.call();
        let ((), diagnostics) = self
            .guarded(&call, async {
                let block = block?;
                call.report(block.validate(&decode(block, config)?));
                Ok(())
            })
            .await;
        proto::DiagnosticsReply { diagnostics }
    }
}

/// The parts of every reply that carries a state.
#[derive(Default)]
struct Encoded {
    state: Option<proto::DynamicValue>,
    private: Vec<u8>,
    identity: Option<proto::Identity>,
}

impl Encoded {
    fn new(block: &Block, Stored { state, private }: Stored) -> Self {
        Self { state: Some(encode_state(block, &state)), private, identity: identity(block, &state) }
    }
}

/// Encodes a value that the CLI saves in a plan or a state, without its secrets.
fn encode_state(block: &Block, state: &Value) -> proto::DynamicValue {
    encode(block, &block.without_secrets(state))
}

fn identity(block: &Block, state: &Value) -> Option<proto::Identity> {
    let identity = wire::identity_block(block);
    let named = identity.fields.iter().any(|field| !state.get(field.name).is_null());
    named.then(|| proto::Identity { value: Some(encode(&identity, state)) })
}

fn parse_raw(raw: Option<&proto::RawState>) -> Result<Json> {
    serde_json::from_slice(raw.map_or(&[], |raw| &raw.json))
        .map_err(|error| Diagnostic::error("Unreadable state", format!("The stored state is not JSON: {error}.")))
}
