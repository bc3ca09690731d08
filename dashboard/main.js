import {setUpExperiment} from './experiment.js';
import {setUpLessons} from './lessons.js';
import {byId, formatMs, getJson, sleep} from './page.js';
import {Probe, SLOW_MS, waitOf} from './probe.js';
import {WINDOW_MS, fetchHistory} from './server_history.js';
import {showStalls} from './stall_table.js';
import {Timeline} from './timeline.js';

// Drawing at the screen's full rate would take CPU from the server that is being watched.
const FRAME_MS = 40;
const HISTORY_PAUSE_MS = 200;

// A browser opens six connections to a host. These two, the history, the jobs and a lesson make five.
const health = new Probe('health');
const ready = new Probe('ready');
const timeline = new Timeline(/** @type {HTMLCanvasElement} */ (byId('timeline')), health, ready);

async function followHistory() {
  for (;;) {
    try {
      timeline.history = await fetchHistory(WINDOW_MS);
      showStalls((await getJson('stalls')).stalls);
    } catch {
      await sleep(500); // the health probe is the one to say that the server has gone
    }
    await sleep(HISTORY_PAUSE_MS);
  }
}

function showReading() {
  const check = health
    .since(performance.now() - WINDOW_MS)
    .findLast((each) => each.answered || waitOf(each) >= SLOW_MS);
  const reading = byId('reading');
  reading.classList.toggle('blocked', health.isGone || (!!check && waitOf(check) >= SLOW_MS));
  if (health.isGone) reading.textContent = 'no answer';
  else if (check) {
    reading.textContent = (check.answered ? '' : 'waiting ') + formatMs(waitOf(check));
  }
}

setInterval(() => {
  if (document.hidden) return;
  showReading();
  timeline.draw();
}, FRAME_MS);

health.addEventListener('gone', () => (byId('gone').hidden = false));
health.addEventListener('back', () => (byId('gone').hidden = true));
health.run();
ready.run();
followHistory();
setUpExperiment(health, ready);
setUpLessons();
