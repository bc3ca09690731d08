import {setUpExperiment} from './experiment.js';
import {HealthProbe, waitOf} from './health_probe.js';
import {setUpLessons} from './lessons.js';
import {byId, formatMs} from './page.js';
import {ServerHistory} from './server_history.js';
import {SLOW_MS, Timeline} from './timeline.js';

// Drawing at the screen's full rate would take CPU from the server that is being watched.
const FRAME_MS = 40;

const probe = new HealthProbe();
const history = new ServerHistory();
const timeline = new Timeline(/** @type {HTMLCanvasElement} */ (byId('timeline')));

function showReading() {
  const check = probe.checks.findLast((each) => each.answered || waitOf(each) >= SLOW_MS);
  const reading = byId('reading');
  const isGone = !byId('gone').hidden;
  reading.classList.toggle('blocked', isGone || (check !== undefined && waitOf(check) >= SLOW_MS));
  if (isGone) reading.textContent = 'no answer';
  else if (check)
    reading.textContent = (check.answered ? '' : 'waiting ') + formatMs(waitOf(check));
}

setInterval(() => {
  showReading();
  timeline.draw(probe.checks, history);
}, FRAME_MS);

probe.run();
history.run();
setUpExperiment(probe);
setUpLessons();
