// The two questions that interrupt: for a token, and before something is removed.
import { token } from "./api.js";

function answer(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

export async function askForToken() {
  const dialog = document.getElementById("token-dialog");
  const input = dialog.querySelector("input");
  if (dialog.open) return false;
  dialog.querySelector(".problem").textContent = token.get() ? "The server did not accept that token." : "";
  token.forget();
  await answer(dialog);
  if (input.validity.valid) token.set(input.value.trim());
  input.value = "";
  return true;
}

export async function confirmRemoval(what) {
  document.getElementById("remove-title").textContent = `Remove ${what}?`;
  return (await answer(document.getElementById("remove-dialog"))) === "remove";
}
