//! The dashboard: pages made on the server, from the same library calls as the CLI's.

mod guard;
mod pages;
mod parts;
mod pulse;
mod request;
mod routes;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::{Request, Response, StatusCode};

use renga_core::error::{Code, Error, Result};
use renga_core::limits;
use renga_core::stash::Stash;
use renga_review::Hooks;

use self::guard::Guard;
use self::request::Reply;
use self::routes::Shared;

/// Each holds a queue open, so this bounds the memory. Further requests wait their turn.
const WORKERS: usize = 8;

pub struct Dashboard {
    listener: TcpListener,
    shared: Arc<Shared>,
}

impl Dashboard {
    /// Listens on the loopback address alone. Port 0 is any that is free.
    pub fn bind(stashes: Vec<Stash>, hooks: Hooks, port: u16) -> Result<Self> {
        let failed = |error: std::io::Error| {
            Error::new(
                Code::IoFailed,
                format!("cannot listen on port {port}: {error}"),
                "Choose another with --port, or any with --port 0.",
            )
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failed)?;
        let address = listener.set_nonblocking(true).and_then(|()| listener.local_addr()).map_err(failed)?;
        Ok(Self {
            listener,
            shared: Arc::new(Shared {
                last_pulses: stashes.iter().map(|_| Default::default()).collect(),
                stashes,
                hooks,
                guard: Guard::new(address.port()),
            }),
        })
    }

    /// Whoever has this can decide proposals.
    pub fn url(&self) -> String {
        self.shared.guard.url()
    }

    /// Leads to `url` once. Other users can read a browser's command line, so this is what goes there.
    pub fn launch_url(&self) -> String {
        self.shared.guard.launch_url()
    }

    pub fn serve(self) -> Result<()> {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(WORKERS).build();
        let service = axum::handler::Handler::with_state(answer, self.shared);
        let serve = async {
            axum::serve(tokio::net::TcpListener::from_std(self.listener)?, service.into_make_service()).await
        };
        runtime.and_then(|runtime| runtime.block_on(serve)).map_err(Error::bug)
    }
}

async fn answer(State(shared): State<Arc<Shared>>, request: Request<Body>) -> Response<Body> {
    let (head, body) = request.into_parts();
    let base = shared.guard.base();
    let reply = match shared.guard.admit(&head) {
        Err(refusal) => refusal,
        Ok(path) => match to_bytes(body, limits::WEB_REQUEST_BYTES).await {
            Err(_) => Reply::plain(
                StatusCode::PAYLOAD_TOO_LARGE,
                &limits::exceeded("the request", limits::size(limits::WEB_REQUEST_BYTES)).message,
            ),
            Ok(body) => {
                let request = request::Request::new(&head, &path, &body);
                let work = tokio::task::spawn_blocking(move || routes::respond(&shared, request));
                work.await.unwrap_or_else(|_| {
                    Reply::plain(StatusCode::INTERNAL_SERVER_ERROR, "renga crashed. Please report this.")
                })
            }
        },
    };
    reply.into_response(&base)
}
