// The page that makes a table for a paper.

/** Turn the check boxes into the options that the endpoint and the command take, so the address stays short. */
function addCheckBoxOptions(event) {
  const form = event.target;
  const openOptions = new URLSearchParams(location.search);
  for (const list of form.querySelectorAll("[data-list]")) {
    const name = list.dataset.list;
    const boxes = [...list.querySelectorAll("input")];
    const isChanged = boxes.some((box) => box.checked !== box.defaultChecked);
    // A list that nobody has touched keeps its default, which follows the other choices.
    if (isChanged || openOptions.get(name)) {
      const checkedValues = boxes.filter((box) => box.checked).map((box) => box.value);
      event.formData.set(name, checkedValues.join(","));
    }
  }
  for (const box of form.querySelectorAll("[data-switch]")) {
    event.formData.set(box.name, box.checked);
  }
}

document.querySelector(".paper-choices").addEventListener("formdata", addCheckBoxOptions);
