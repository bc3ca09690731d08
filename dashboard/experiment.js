import {findingOf} from './finding.js';
import {Refusal, byId, formatMs, getJson, tableRow} from './page.js';
import {waitOf} from './probe.js';
import {fetchHistory} from './server_history.js';

/** @typedef {import('./probe.js').Probe} Probe */

const form = /** @type {HTMLFormElement} */ (byId('experiment'));
const button = byId('send');
const outcome = byId('outcome');
const copies = String(button.dataset.jobs);

/** @type {Map<string, HTMLElement>} The latest row for each job in each mode. */
const rows = new Map();

function choice() {
  const fields = new FormData(form);
  const [job, mode] = [String(fields.get('job')), String(fields.get('mode'))];
  return {job, mode, path: job.replace('?', `/${mode}?`)};
}

function showChoice() {
  const {job, path} = choice();
  byId('curl').textContent = `curl '${new URL(path, location.href)}'`;
  byId('copy').textContent = 'Copy';
  byId('tried-job').textContent = job.split('?')[0];
  const modes = [...form.querySelectorAll('[name=mode]')].map((each) => each.getAttribute('value'));
  byId('tried').replaceChildren(
    ...modes.map((mode) => rows.get(`${job} ${mode}`) ?? tableRow([`${mode}`, '', '', '', ''])),
  );
}

async function copyCurl() {
  getSelection()?.selectAllChildren(byId('curl'));
  try {
    await navigator.clipboard.writeText(String(byId('curl').textContent));
    byId('copy').textContent = 'Copied';
  } catch {
    byId('copy').textContent = 'Press Ctrl+C'; // only a local or secure page has a clipboard
  }
}

/** @param {import('./probe.js').Check[]} checks */
const slowestOf = (checks) => (checks.length ? formatMs(Math.max(...checks.map(waitOf))) : '–');

/** On a phone, the result is below the form. @param {string} text */
function tell(text) {
  outcome.textContent = text;
  outcome.scrollIntoView({block: 'nearest'});
}

/** @param {unknown} error @param {import('./probe.js').Check[]} checks */
function describeFailure(error, checks) {
  const failure =
    error instanceof Refusal
      ? `The server gave no account of those jobs: ${error.message}.`
      : 'The server went away before it could account for those jobs.';
  if (checks.length === 0) return failure;
  return `${failure} Until then, the slowest health check took ${slowestOf(checks)}.`;
}

/** @param {Probe} healthProbe @param {Probe} readyProbe @param {number} from */
async function send(healthProbe, readyProbe, from) {
  const {job, mode, path} = choice();
  const route = `/${path.split('?')[0]}`;
  tell(`Running ${copies} jobs at ${route} …`);
  await getJson(path, {headers: {'Job-Copies': copies}});
  const jobs = {from, to: performance.now()};
  await Promise.all([healthProbe.settle(), readyProbe.settle()]);

  const [health, ready] = [healthProbe, readyProbe].map((probe) =>
    probe.since(from).filter(({asked, answered}) => answered && asked < jobs.to),
  );
  const history = await fetchHistory(performance.now() - from + 60_000);
  const {tone, label, text} = findingOf({route, jobs, health, ready, history});
  const took = formatMs(jobs.to - from);
  tell(`${copies} jobs at ${route} took ${took}. ${text}`);
  const row = tableRow([
    mode,
    label.replace(` by ${route}`, ''),
    slowestOf(health),
    slowestOf(ready),
    took,
  ]);
  row.className = tone;
  // A try that showed nothing does not replace one that did.
  if (tone !== 'unsure' || !rows.has(`${job} ${mode}`)) rows.set(`${job} ${mode}`, row);
  showChoice();
}

/** Wires up the form that sends jobs. @param {Probe} health @param {Probe} ready */
export function setUpExperiment(health, ready) {
  const invitation = [...outcome.childNodes];
  let hasFailed = false;
  health.addEventListener('back', () => {
    rows.clear(); // they were another server's
    showChoice();
    if (hasFailed) outcome.replaceChildren(...invitation);
  });

  form.addEventListener('change', showChoice);
  byId('copy').addEventListener('click', copyCurl);
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    // Not `disabled`, which would throw the keyboard's focus off the button.
    if (button.ariaDisabled === 'true') return;
    button.ariaDisabled = 'true';
    hasFailed = false;
    const from = performance.now();
    await send(health, ready, from).catch((error) => {
      hasFailed = true;
      tell(
        describeFailure(
          error,
          health.since(from).filter(({answered}) => answered),
        ),
      );
    });
    button.ariaDisabled = 'false';
  });
  showChoice();
}
