// Setting a slider by mouse, finger or pen. Browsers move a slider to wherever a finger lands, before they know whether
// it has come to scroll. So their own handling counts only while no finger is down.

// In CSS pixels. The handle's width is also in rate.css.
const HANDLE_WIDTH = 24;
const SHORTEST_DRAG = 12;
// How far a drag may stray up or down, if it has not gone further sideways.
const LONGEST_STRAY = 48;

// `score` has `get` and `set`, which also moves the handle.
export function followPointers(input, score) {
  let touch = null;
  let tapping = false;

  function scoreAt(event) {
    const box = input.getBoundingClientRect();
    return (100 * (event.clientX - box.left - HANDLE_WIDTH / 2)) / (box.width - HANDLE_WIDTH);
  }

  function abandon() {
    score.set(touch.scoreBefore);
    touch.abandoned = true;
    tapping = false;
  }

  input.addEventListener("input", () => score.set(touch ? score.get() : input.valueAsNumber));

  input.addEventListener("pointerdown", (event) => {
    if (event.pointerType === "mouse") {
      touch = null;
      tapping = false;
      // A press in the very middle of an unset slider fires no input.
      if (event.button === 0) score.set(scoreAt(event));
    } else if (event.isPrimary) {
      touch = { x: event.clientX, y: event.clientY, scoreBefore: score.get(), dragging: false, abandoned: false };
      tapping = true;
    } else if (touch) {
      // A second finger has come to zoom.
      abandon();
    }
  });

  input.addEventListener("pointermove", (event) => {
    if (!touch || touch.abandoned) return;
    const sideways = Math.abs(event.clientX - touch.x);
    const upOrDown = Math.abs(event.clientY - touch.y);
    if (upOrDown > Math.max(sideways, LONGEST_STRAY)) {
      abandon();
      return;
    }
    if (sideways > Math.max(2 * upOrDown, SHORTEST_DRAG)) touch.dragging = true;
    if (touch.dragging) score.set(scoreAt(event));
  });

  // The browser has begun to scroll or zoom.
  input.addEventListener("pointercancel", () => {
    if (touch) abandon();
  });

  // A pen may fire no touchend, and a scroll fires no pointerup.
  for (const name of ["pointerup", "touchend", "touchcancel"]) {
    input.addEventListener(name, () => {
      touch = null;
    });
  }

  // Unlike pointerup, this does not fire for a touch that only stops a moving page.
  input.addEventListener("click", (event) => {
    if (tapping) score.set(scoreAt(event));
    tapping = false;
  });
}
