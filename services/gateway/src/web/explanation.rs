//! "How it was answered": the envelope's hops, as the asker may see them.

use ibid_proto::{AgentMessage, Caller, Explanation, Hit, Reply, Status};

use crate::Gateway;

impl Gateway {
    pub(crate) async fn explain(
        &self,
        caller: &Caller,
        last: &AgentMessage,
        reply: &Reply,
        millis: u32,
    ) -> Explanation {
        let (policy, mut hops) = (self.catalog.policy(), last.hops.clone());
        // A document may have been deleted, or closed to the caller, since it was searched.
        let knows_catalog = self.in_time(self.catalog.catch_up()).await.is_ok();
        let may_show = |passage: &Hit| {
            let record = self.catalog.readable(caller, &passage.document);
            let is_current =
                record.is_some_and(|record| record.live.as_ref().is_some_and(|live| live.number == passage.version));
            knows_catalog && is_current && reply.status() != Status::Blocked && policy.blocks(&passage.text).is_none()
        };
        let mask = |text: &mut String| *text = policy.mask(text).into_owned();
        for hop in &mut hops {
            hop.findings.iter_mut().for_each(mask);
            for search in &mut hop.searches {
                let asked = search.query.clone();
                mask(&mut search.query);
                // A word of something masked need not look like it on its own.
                if search.query != asked {
                    search.keywords.retain(|word| search.query.contains(word));
                }
                search.passages.retain(may_show);
            }
        }
        let trace_url = self.limits.web.jaeger_url.as_ref().map(|jaeger| format!("{jaeger}/trace/{}", last.trace_id));
        Explanation { hops, millis, trace_url }
    }
}
