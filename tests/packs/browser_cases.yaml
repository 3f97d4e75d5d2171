# Model-labelled cases for both browser servers. A step is an action of browser_rig.py, and then its status, perhaps with
# words of its verdict. Where the servers differ, the status is a list: Playwright's, and then Chrome DevTools'.
# A step that is VERIFIED is first lost, and must then be FAILED.

fields of every kind:
  page: >-
    <label>Name <input></label> <label>Notes <textarea></textarea></label> <label>Key <input type=password></label>
    <label>Day <input type=date></label> <label>Count <input type=number></label>
    <label>Size <select><option value=s>Small<option value=l>Large</select></label>
    <label><input type=checkbox> Gift</label> <label><input type=radio name=r> Post</label>
    <div contenteditable role=textbox aria-label=Story>Once</div>
  steps:
    - [fill, Name, "Zoë \"<b>\" 😀", VERIFIED]
    - [fill, Notes, "one\ntwo", VERIFIED]
    - [fill, Key, hunter2-hunter2, VERIFIED]
    - [fill, Day, "2027-01-31", VERIFIED]
    - [select, Size, Large, VERIFIED]
    - [fill, Story, A new start, VERIFIED]
    - [form, [Name, textbox, Ada], [Count, textbox, "3"], [Size, combobox, Small], [Gift, checkbox, "true"], [Post, radio, "true"], VERIFIED]
    - [click, Gift, VERIFIED]
    - [click, Name, VERIFIED]
    - [press, Tab, VERIFIED]

a field that is emptied:
  page: <label>Name <input value=Ada></label>
  steps: [[fill, Name, "", VERIFIED]]

text past maxlength:
  page: <label>Task <input maxlength=10></label> <label>Key <input type=password maxlength=8></label>
  steps:
    - [fill, Task, Far more than ten, 'FAILED "Far more t": it takes only 10 characters']
    - [fill, Key, hunter2-hunter2, FAILED holds other text]

masks that keep the value:
  page: >-
    <script src=/node_modules/imask/dist/imask.min.js></script>
    <label>Phone <input id=a></label> <label>Card <input id=b></label> <label>Price <input id=c></label>
    <label>Postcode <input oninput="value = value.toUpperCase()"></label> <label>Mobile <input id=d></label>
    <script>IMask(a, {mask: "(000) 000-0000"}); IMask(b, {mask: "0000 0000 0000 0000"});
    IMask(c, {mask: Number, thousandsSeparator: ",", radix: "."}); IMask(d, {mask: "+{1} 000 000 0000"})</script>
  steps:
    - [fill, Phone, 555-123-4567, VERIFIED as "(555) 123-4567"]
    - [fill, Card, "4242424242424242", VERIFIED]
    - [fill, Price, "1234.5", VERIFIED]
    - [fill, Postcode, SW1A 1AA, VERIFIED]
    - [fill, Postcode, ec1a 1bb, UNKNOWN]
    - [fill, Mobile, "5551234567", UNKNOWN]

masks that change the value:
  page: >-
    <label>Whole <input oninput="value = value.replace(/\D/g, '')"></label>
    <label>Letters <input oninput="value = value.replace(/[^a-z ]/gi, '')"></label>
    <label>Volume <input type=range max=10></label>
  steps:
    - [fill, Whole, "12.50", FAILED another number]
    - [fill, Whole, "-5", FAILED another number]
    - [fill, Letters, Flat 12 Ada House, FAILED only a part]
    - [fill, Volume, "50", [FAILED, FAILED nearest]]

a field that puts its old text back:
  page: <label>Name <input value=Ada oninput="value = 'Ada'"></label>
  steps: [[fill, Name, Grace, FAILED old text back]]

a fill that appends:
  page: <label>City <input value=Paris onkeydown="value ||= 'Paris'"></label>
  only: chrome-devtools
  steps: [[fill, City, Rome, 'FAILED "ParisRome": your text was added']]

a fill that lands in another field:
  page: <label>Email <input onfocus="other.focus()"></label> <label>Search <input id=other></label>
  steps: [[fill, Email, ada@example.com, FAILED Text went into "Search"]]

a field that hands the focus on:
  page: <label>Area <input oninput="value.length > 2 && rest.focus()"></label> <label>Rest <input id=rest></label>
  only: chrome-devtools
  steps: [[fill, Area, Northwest, FAILED Text went into "Rest"]]

a code that the page spreads over boxes:
  page: >-
    <div oninput="event.target.nextElementSibling?.focus()"><input aria-label=Code maxlength=1 autofocus><input maxlength=1><input maxlength=1></div>
  steps: [[type, Code, "123", UNKNOWN]]

a field for tags:
  page: >-
    <p id=tags></p><input aria-label=Tags oninput="if (value.includes(',')) { tags.append(value); value = '' }">
  steps: [[fill, Tags, "urgent,", UNKNOWN]]

typing key by key:
  page: <label>Name <input autofocus></label>
  steps:
    - [type, Name, Ada, VERIFIED]
    - [type, Name, " King", [UNKNOWN keeps what a field held, VERIFIED]]

typing with no field in focus:
  page: <label>Name <input></label>
  only: chrome-devtools
  steps: [[type, Name, Ada, FAILED went nowhere]]

two options for a select that takes one:
  page: <label>Size <select><option>S<option>M<option>L</select></label>
  only: playwright
  steps: [[select, Size, M, L, FAILED and not "L"]]

a box that is asked to be yes:
  page: <label><input type=checkbox> Gift</label>
  only: playwright
  steps: [[form, [Gift, checkbox, "yes"], FAILED not checked]]

a later field that empties an earlier one:
  page: <label>City <input id=city></label> <label>Land <select onchange="city.value = ''"><option>UK<option>US</select></label>
  steps:
    - [form, [City, textbox, Boston], [Land, combobox, US], FAILED "City" is empty]
    - [fill, City, Leeds, VERIFIED]
    - [select, Land, UK, VERIFIED emptied "City"]

fields that React controls:
  page: >-
    <script src=/node_modules/react/umd/react.production.min.js></script>
    <script src=/node_modules/react-dom/umd/react-dom.production.min.js></script><div id=app></div>
    <script>const h = React.createElement;
    function Field({tag, ...rest}) { const [value, set] = React.useState("");
    return h("p", null, h(tag, {...rest, value, onChange: e => set(e.target.value)}), value.length) }
    ReactDOM.render([h(Field, {tag: "textarea", "aria-label": "Notes"}), h(Field, {tag: "input", type: "date", "aria-label": "Day"})], app)</script>
  steps:
    - [fill, Notes, Short, VERIFIED]
    - [fill, Day, "2027-01-31", [VERIFIED, FAILED React]]
    - [fill, Notes, "A text of a hundred characters or more is not typed, but is put into the field at once, where React does not notice it.", [VERIFIED, FAILED React]]

fields in a frame and in a shadow tree:
  page: >-
    <iframe srcdoc="<input aria-label=Inner maxlength=5><button onclick=&quot;this.after('Done')&quot;>Go</button>"></iframe><p id=host></p>
    <script>host.attachShadow({mode: "open"}).innerHTML = "<form><input aria-label=Shadow><input required aria-label=More><button>Send</button></form>"</script>
  steps:
    - [fill, Inner, Ada, VERIFIED]
    - [fill, Inner, Lovelace, FAILED]
    - [fill, Shadow, Ada, VERIFIED]
    - [click, Send, FAILED not valid]

a form that the browser finds invalid:
  page: <form method=post action="/?to=/thanks?say=Thanks"><label>Email <input type=email name=e required></label><button>Join</button></form>
  steps:
    - [click, Join, FAILED The form was not sent]
    - [fill, Email, ada.example.com, VERIFIED]
    - [press, Enter, FAILED "Email"]
    - [fill, Email, ada@example.com, VERIFIED]
    - [click, Join, VERIFIED]

a form that its script finds invalid:
  page: >-
    <form onsubmit="why.hidden = false; return false"><input aria-label=Age><button>Save</button>
    <p id=why class=error hidden>Age must be a number</p></form>
  steps:
    - [click, Save, FAILED The page says "Age must be a number"]
    - [click, Save, UNKNOWN]

forms that object in another language, or not at all:
  page: >-
    <form onsubmit="this.append('Bitte Alter angeben'); return false"><input aria-label=Age><button>Speichern</button></form>
    <form onsubmit="return false"><button>Silent</button></form>
    <input aria-label=Loose><button onclick="this.after('Zu kurz')">Weiter</button>
  steps:
    - [click, Speichern, UNKNOWN]
    - [click, Silent, UNKNOWN]
    - [fill, Loose, x, VERIFIED]
    - [click, Weiter, UNKNOWN]
    - [click, Weiter, UNKNOWN]

a site that fails, though the page says that it saved:
  page: >-
    <form onsubmit="fetch('/notes?status=500&wait=0.8', {method: 'POST'}); reset(); this.append('Saved'); return false"><button>Save</button></form>
    <button onclick="fetch('/notes/1?status=403', {method: 'DELETE'}); this.remove()">Delete</button>
    <label><input type=checkbox onchange="fetch('/done?status=500', {method: 'POST'})"> Done</label>
    <form method=post action="/order?status=422"><button>Order</button></form>
  steps:
    - [click, Save, FAILED POST /notes with 500]
    - [click, Delete, FAILED DELETE /notes/1 with 403]
    - [click, Done, FAILED]
    - [click, Order, FAILED 422]

a site that answers 200 and objects:
  page: >-
    <form onsubmit="fetch('/a', {method: 'POST'}).then(() => this.append('That name is taken')); return false"><button>Rename</button></form>
    <form method=post action="/?say=Nein"><input name=n><button>Send</button></form>
    <form method=post action="/?to=/login?say=<input type=password>"><button>Pay</button></form>
  steps:
    - [click, Rename, UNKNOWN is taken]
    - [click, Send, UNKNOWN]
    - [click, Pay, UNKNOWN asks for a password]

a slow site that saves:
  page: >-
    <form onsubmit="fetch('/a?wait=0.8', {method: 'POST'}).then(() => this.append('Saved')); return false"><input aria-label=Name><button>Save</button></form>
    <button onclick="fetch('/b', {method: 'POST'}); fetch('/count?status=500', {method: 'POST'}); this.after('Liked')">Like</button>
  steps:
    - [fill, Name, Ada, VERIFIED]
    - [click, Save, VERIFIED]
    - [click, Like, UNKNOWN]

text that is entered and sent at once:
  page: >-
    <input aria-label=Task maxlength=10 autofocus onkeydown="if (event.key == 'Enter') { tasks.append(value); value = '' }"><p id=tasks></p>
  steps:
    - [enter, Task, Buy milk, VERIFIED]
    - [enter, Task, Far more than ten, FAILED only 10 characters]

a search:
  page: <form action=/found><input name=q aria-label=Search autofocus><input type=hidden name=say value=Results></form>
  steps: [[enter, Search, red shoes, VERIFIED]]

a search that is cut:
  page: <form action=/found><input name=q aria-label=Search maxlength=3 autofocus></form>
  steps: [[enter, Search, red shoes, FAILED only 3 characters]]

clicks of every kind:
  page: >-
    <button onclick="n.textContent++">More</button><b id=n>1</b>
    <button aria-expanded=false onclick="ariaExpanded = true">Menu</button>
    <details><summary>Terms</summary>Some terms</details>
    <p>Old note <button onclick="parentNode.remove()">Remove</button></p>
    <button ondblclick="this.after('Opened')">Twice</button>
    <div role=switch aria-checked=false tabindex=0 onclick="ariaChecked = true">Dark</div>
    <a href="/next?say=An error is explained here">Next</a>
  steps:
    - [click, More, VERIFIED]
    - [click, More, VERIFIED]
    - [click, Menu, VERIFIED]
    - [click, Remove, VERIFIED]
    - [double, Twice, VERIFIED]
    - [click, Dark, VERIFIED]
    - [click, Next, VERIFIED]

clicks that show nothing, beside a clock:
  page: >-
    <button>Dead</button> <a href=/file download>Download</a> <a href="/gone?status=404">Broken</a>
    <p id=clock></p><script>setInterval(() => clock.textContent = Date.now(), 200)</script>
  steps:
    - [click, Dead, UNKNOWN no response]
    - [click, Broken, UNKNOWN 404]

a box that will not be checked:
  page: <label><input type=checkbox onclick="return false"> Locked</label>
  steps: [[click, Locked, FAILED not checked]]

a list that is drawn anew:
  page: >-
    <ul id=list></ul><script>const done = {}, draw = () => list.innerHTML = ["Milk", "Tea"].map(name =>
    `<li><label><input type=checkbox ${done[name] ? "checked" : ""} onchange="done.${name} = ${name == "Milk"}; draw()">${name}</label>`).join(""); draw()</script>
  steps:
    - [click, Milk, VERIFIED]
    - [click, Tea, FAILED not checked]

a button under a veil:
  page: <button onclick="this.after('Paid')">Pay</button><div aria-label=Veil style="position:fixed;inset:0"></div>
  only: chrome-devtools
  steps: [[click, Pay, FAILED landed on "Veil"]]

dialogs:
  page: >-
    <button onclick="confirm('Sure?') && this.after('Deleted')">Delete</button>
    <button onclick="this.after(prompt('Name?'))">Rename</button> <button onclick="alert('Nope')">Save</button>
    <button onclick="confirm('Sure?') && fetch('/a?status=500', {method: 'POST'})">Purge</button>
  steps:
    - [click, Delete, VERIFIED waits for your answer]
    - [answer, true, VERIFIED]
    - [click, Rename, VERIFIED]
    - [answer, true, Ada, VERIFIED]
    - [click, Save, UNKNOWN "Nope"]
    - [answer, true, VERIFIED]
    - [click, Purge, VERIFIED]
    - [answer, true, UNKNOWN 500]

an upload:
  page: <label>Photo <input type=file></label>
  steps:
    - [click, Photo, [VERIFIED, null]]
    - [upload, Photo, photo.txt, VERIFIED]

dragging:
  page: >-
    <button draggable=true id=card>Card</button>
    <div role=region aria-label=Locked style="height:80px">x</div>
    <div role=region aria-label=Done style="height:80px" ondragover="return false" ondrop="this.append(card)">y</div>
  steps:
    - [drag, Card, Locked, UNKNOWN]
    - [drag, Card, Done, VERIFIED]

a correction of capitals alone:
  page: <label>Name <input value=ada></label>
  steps: [[fill, Name, Ada, VERIFIED]]

a form that the site sends back:
  page: >-
    <form method=post action="/?say=<p class=error>That name is already taken"><input name=a><button>Join</button></form>
    <form method=post action="/?say=<p class=error>Saved, but the mail failed"><input name=b><button>Invite</button></form>
    <form method=post action="/?say=Grace ist vergeben"><input name=c aria-label=Name autofocus></form>
  steps:
    - [enter, Name, Grace, UNKNOWN same page came back]
    - [click, Join, FAILED says "That name is already taken"]
    - [click, Invite, UNKNOWN]

a task that sounds like an objection:
  page: <input aria-label=Task autofocus onkeydown="if (event.key == 'Enter') { this.after(value); value = '' }">
  steps: [[enter, Task, Fix the error page, VERIFIED]]

a page that is not done:
  page: <button onclick="this.after('Deleting…')">Delete</button>
  steps: [[click, Delete, UNKNOWN not done]]

requests that fail beside the action:
  page: >-
    <button onclick="fetch('/track?status=500', {method: 'POST'}); this.after('One')">Count</button>
    <button onclick="fetch('/sync?status=503', {method: 'POST'}); sessionStorage.n = Date.now(); this.after('Two')">Keep</button>
    <button onclick="fetch(`//localhost:${location.port}/a?status=500`, {method: 'POST', mode: 'no-cors'}); this.remove()">Far</button>
  steps:
    - [click, Count, UNKNOWN 500]
    - [click, Keep, UNKNOWN 503]
    - [click, Far, UNKNOWN 500]

a page with a strict policy, and an emoji where a label is cut:
  page: >-
    <meta http-equiv=Content-Security-Policy content="default-src 'none'; require-trusted-types-for 'script'">
    <input aria-label=Name><p class=error>a😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀</p>
  steps: [[fill, Name, Ada, VERIFIED]]

a field in a frame of another site:
  page: >-
    <script>document.write(`<iframe src="//localhost:${location.port}/pay?say=<input aria-label=Card maxlength=4><input type=checkbox aria-label=Keep>"></iframe>`)</script>
  steps:
    - [fill, Card, "4242", VERIFIED]
    - [fill, Card, "123456", FAILED only 4]
    - [click, Keep, VERIFIED]

a link that stays on the page:
  page: <a href="#end">Down</a><p id=end>End
  steps:
    - [click, Down, VERIFIED]

a click that shows nothing, while a notice fades:
  page: <button onclick="setTimeout(() => notice.remove(), 120)">Dead</button><p id=notice>Welcome back</p>
  steps: [[click, Dead, UNKNOWN no response]]

a page that says that it saved, and keeps nothing:
  page: <form onsubmit="reset(); this.append('Saved'); return false"><input aria-label=Note autofocus><button>Save</button></form>
  steps:
    - [enter, Note, Call Grace, UNKNOWN was emptied]
    - [fill, Note, Call Ada, VERIFIED]
    - [click, Save, UNKNOWN was emptied]

a field that is rewritten when it is left:
  page: <input aria-label=Count onchange="value = Math.min(value, 5)"><button>Dead</button>
  steps:
    - [fill, Count, "9", VERIFIED]
    - [click, Dead, UNKNOWN rewrote "Count" as "5"]

a page that keeps its clicks to itself:
  page: >-
    <script>for (const type of ["pointerdown", "click"])
    addEventListener(type, event => event.stopImmediatePropagation(), true)</script><button>Go</button>
  steps: [[click, Go, UNKNOWN hides its clicks]]
