// Whether the page is up to date. Trouble is always shown: a page that is silently stale is one more false green.

const STALE_MILLISECONDS = 8000;
const contact = { heard: Date.now(), hasHeard: false, outage: "", mishap: "" };

/** A server that hangs raises no error, so silence counts too. */
function drawNotices() {
  const isSilent = ledger.live && Date.now() - contact.heard > STALE_MILLISECONDS;
  const cause = contact.outage || (isSilent ? NO_ANSWER : "");
  const since = contact.hasHeard ? ` It shows the ledger as of ${when(contact.heard / 1000, "clock")}.` : "";
  const trouble = cause ? `This page is out of date. ${cause}${since}` : contact.mishap;
  const liveState = cause ? "Out of date" : contact.hasHeard ? "Live" : "";
  const state = ledger.live ? liveState : `As of ${when(snapshot.made, "whole")}`;
  for (const [id, words] of Object.entries({ trouble, freshness: state })) {
    if (byId(id).textContent !== words) fill(id, words);
  }
  byId("trouble").hidden = !trouble;
  byId("freshness").classList.toggle("live", state === "Live");
}

/** For what the reader asked for. Its trouble stays on the screen until the next thing that is asked. */
async function attempt(work) {
  contact.mishap = "";
  await work().catch((error) => {
    contact.mishap = error.message;
  });
  drawNotices();
}
