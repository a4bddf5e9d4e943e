// Fetches files' lines and colours, one request at a time: first what is near the window, then the rest, so that the
// browser's own search finds it.

const FILES_AT_ONCE = 6;
const ROWS_DRAWN_AHEAD = 10000;

const loader = {
  views: [],
  running: false,

  async run() {
    if (this.running) return;
    this.running = true;
    try {
      for (let job; (job = this.nextJob()); ) {
        const [part, views] = job;
        const answer = await askServer(part, { files: views.map((view) => view.file.id) });
        views.forEach((view, index) => view.update({ [part]: answer.files[index] }));
        await new Promise((resume) => setTimeout(resume));
      }
    } catch (error) {
      showTrouble(error);
    }
    this.running = false;
  },

  nextJob() {
    const open = this.views.filter((view) => view.open && !view.file.fold);
    const near = open.filter((view) => view.near);
    const noLines = (view) => !view.file.lines;
    if (near.some(noLines)) return ["lines", near.filter(noLines).slice(0, FILES_AT_ONCE)];
    const plain = near.filter((view) => !view.file.colours);
    if (plain.length) return ["colours", plain.slice(0, 3)];
    let rows = 0;
    const ahead = open.filter(({ file }) => (rows += Math.min(file.rows, ROWS_AT_ONCE)) <= ROWS_DRAWN_AHEAD).filter(noLines);
    return ahead.length > 0 && ["lines", ahead.slice(0, FILES_AT_ONCE)];
  },
};
