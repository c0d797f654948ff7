export const letters = 'abcdefghijklmnopqrstuvwxyz'.split('');

/** `reportInput` sends a synchronous request, so the server records an input before Lanyard can report it. */
export const workPageHtml = `<title>Work</title>
<input id="note" aria-label="Note" oninput="reportInput('fill ' + value)">
<input aria-label="Keys" onkeydown="reportInput('press ' + event.key); return false">
<p>${letters.map((letter) => `<button onclick="reportInput('click ${letter}'); renderRows()">Tile ${letter}</button>`).join('')}</p>
<ul id="rows"></ul>
<p style="margin-top: 2000px">${'Enough words to need a capture. '.repeat(400)}</p>
<script>
  let renderCount = 0;
  function reportInput(inputId) {
    const request = new XMLHttpRequest();
    request.open('POST', '/input', false);
    request.send(inputId);
    if (request.responseText === 'loop') for (;;);
  }
  function renderRows() {
    rows.innerHTML = [1, 2, 3].map((row) => '<li><a href="#' + row + '">Row ' + row + ' of render ' + renderCount + '</a>').join('');
    renderCount++;
  }
</script>`;

export const formPageHtml = `<title>Draft</title><input id="draft" autofocus><button>Keep</button>
<script>
  events = [];
  for (const type of ['click', 'keydown', 'input', 'scroll']) addEventListener(type, () => events.push(type), true);
</script>`;
