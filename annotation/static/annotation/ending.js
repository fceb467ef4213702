// What a rater sees when there is no screen to show.
import { byId } from "./dom.js";

// `server` is its last reply. `unsaved` says that answers wait in the outbox, and `waiting` that a reply is due.
export function fillEnding({ server, isPreview, unsaved, waiting, leaving, canGoBack }) {
  const closed = server.state === "closed";
  const busy = waiting || unsaved;
  const { title, text } = endingWords({ server, isPreview, unsaved, busy, leaving });
  byId("end-title").textContent = title;
  byId("end-text").textContent = text;
  showCompletion(closed || !busy ? server.completion : null, server.answered);
  byId("again").hidden = isPreview || waiting || Boolean(server.gone);
  byId("end-back").hidden = !canGoBack || closed;
}

function endingWords({ server, isPreview, unsaved, busy, leaving }) {
  if (isPreview) return { title: "That is the end of the preview", text: "Nothing was stored." };
  const farewell = server.answered ? "Thank you." : "If a site for paid tasks sent you here, please return the task.";
  if (server.gone) return { title: "This campaign is gone", text: `No more answers can be saved. ${farewell}` };
  if (server.state === "closed") {
    const tooLate = unsaved ? "Your last answers came too late, and are not stored. " : "";
    return { title: "This campaign has closed", text: tooLate + farewell };
  }
  if (busy) return { title: "One moment…", text: "Keep this page open." };
  if (leaving) return { title: "See you later", text: "Your answers are saved. Open this page again to go on." };
  if (server.state === "paused") return { title: "This campaign is paused", text: pauseText(server) };
  if (server.answered) return { title: "Thank you", text: "Your answers are saved, and nothing more is left for you." };
  return { title: "Nothing is left to rate", text: farewell };
}

function pauseText(server) {
  if (!server.answered) return "Please come back later.";
  if (server.completion?.code || byId("mturk")) return "Your answers are saved, and you can hand in your work now.";
  return "Your answers are saved. Please come back later.";
}

// The code, and the way back to a crowd platform.
function showCompletion(completion, answered) {
  const code = completion?.code ?? "";
  const link = completion?.link ?? "";
  byId("code").hidden = !code;
  byId("completion-code").textContent = code;
  byId("return").hidden = !link;
  byId("return").href = link;
  const mturkForm = byId("mturk");
  if (mturkForm) {
    mturkForm.hidden = !completion;
    mturkForm.answered.value = answered;
    mturkForm.code.value = code;
  }
}
