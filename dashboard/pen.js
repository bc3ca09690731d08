/** Draws on a canvas in CSS pixels, with the page's colours, such as "--ink". */
export class Pen {
  width = 0;
  height = 0;
  /** @type {DOMRect[]} */
  #labels = [];

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    this.theme = getComputedStyle(canvas);
  }

  clear() {
    const {canvas, context} = this;
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = '12px system-ui, sans-serif';
    context.textBaseline = 'middle';
    this.#labels = [];
  }

  /** @param {number} x @param {number} y @param {number} width @param {number} height @param {string} colour */
  box(x, y, width, height, colour) {
    this.context.fillStyle = this.theme.getPropertyValue(colour);
    this.context.fillRect(x, y, width, height);
  }

  /** @param {[number, number][]} corners @param {string} colour */
  shape(corners, colour) {
    this.context.fillStyle = this.theme.getPropertyValue(colour);
    this.context.beginPath();
    for (const [x, y] of corners) this.context.lineTo(x, y);
    this.context.fill();
  }

  /** @param {string} text */
  widthOf(text) {
    return this.context.measureText(text).width;
  }

  /**
   * Leaves it out if it would be clipped, or would overprint an earlier label.
   * @param {string} text @param {number} x @param {number} y @param {'left' | 'center' | 'right'} align
   */
  label(text, x, y, align, colour = '--soft') {
    const width = this.widthOf(text);
    const area = new DOMRect(x - width * {left: 0, center: 0.5, right: 1}[align], y - 6, width, 12);
    const touches = (/** @type {DOMRect} */ other) =>
      area.left < other.right + 3 &&
      other.left < area.right + 3 &&
      area.top < other.bottom &&
      other.top < area.bottom;
    if (area.left < 0 || area.right > this.width || this.#labels.some(touches)) return;
    this.#labels.push(area);
    this.context.fillStyle = this.theme.getPropertyValue(colour);
    this.context.fillText(text, area.left, y);
  }
}
