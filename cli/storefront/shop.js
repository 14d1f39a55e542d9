// All the script that the demo storefront needs beside the widget: consent, cart events and the cart attribute.

const CONSENT_KEY = 'demo-shop:consent';
const banner = document.querySelector('#consent');

function applyConsent() {
  const choice = localStorage.getItem(CONSENT_KEY);
  banner.hidden = choice !== null;
  if (choice !== null) window.alsoliked.configure({ consent: choice === 'true' });
}

for (const button of banner.querySelectorAll('button')) {
  button.addEventListener('click', () => {
    localStorage.setItem(CONSENT_KEY, button.value);
    applyConsent();
  });
}
document.querySelector('#change-consent').addEventListener('click', () => {
  banner.hidden = false;
});
document.addEventListener('submit', ({ target: { dataset, elements } }) => {
  if (dataset.track) window.alsoliked.track({ type: dataset.track, item: elements.namedItem('item').value });
  else elements.namedItem('_alsoliked_visitor').value = window.alsoliked.getVisitorId() ?? '';
});
applyConsent();
