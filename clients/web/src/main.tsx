// The page's frame, around home or a table.
import { render } from "preact";
import { useEffect } from "preact/hooks";
import { Home } from "./home/Home";
import { Notices } from "./Notices";
import { linkTo, route } from "./route";
import { askName, SignIn } from "./SignIn";
import { me } from "./session";
import { Table } from "./table/Table";
import { chooseLanguage, language, languages, t } from "./text";

function App() {
  const { table, code } = route.value;
  const atTable = Boolean(table || code);
  useEffect(() => scrollTo(0, 0), [table, code]);
  return (
    <>
      <header class="top">
        <a class="brand" href={linkTo({})}>
          <img src="icon.svg" alt="" />
          Grand Prix
        </a>
        {me.value && !atTable && (
          <button type="button" class="whoami" title={t.value.changeDriver} onClick={askName}>
            {me.value.name}
          </button>
        )}
        {Object.entries(languages).map(([tag, text]) => (
          <button
            key={tag}
            type="button"
            class="language"
            lang={tag}
            aria-label={text.language}
            aria-pressed={tag === language.value}
            onClick={() => chooseLanguage(tag)}
          >
            {tag}
          </button>
        ))}
      </header>
      {atTable ? <Table key={`${table}/${code}`} table={table} code={code} /> : <Home />}
      <Notices />
      <SignIn />
    </>
  );
}

render(<App />, document.body);
