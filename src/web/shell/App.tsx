import { type ReactNode, useMemo, useState, useSyncExternalStore } from 'react';
import { SWRConfig } from 'swr';
import { Route, Switch } from 'wouter';
import type { ApiError } from '../client/request';
import { serverWarnings } from '../client/serverWarnings';
import { useQuery } from '../client/useQuery';
import { TYPES, Vocabulary, VocabularyContext } from '../client/Vocabulary';
import { Loaded } from '../parts/Loaded';
import { ResourcePage } from '../resource/ResourcePage';
import { SearchPage } from '../search/SearchPage';
import { RunPage } from '../sources/RunPage';
import { SourcesPage } from '../sources/SourcesPage';
import { KeyForm } from './KeyForm';
import { TopBar } from './TopBar';
import './shell.css';

export function App(): ReactNode {
  const [refusal, setRefusal] = useState<ApiError>();
  const onError = (error: ApiError): void => {
    if (error.extensions?.code === 'UNAUTHENTICATED') setRefusal(error);
  };
  return (
    <SWRConfig value={{ onError, shouldRetryOnError: false, revalidateOnFocus: false }}>
      <TopBar />
      <main>
        <Warnings />
        {refusal ? <KeyForm refusal={refusal} /> : <Pages />}
      </main>
    </SWRConfig>
  );
}

function Warnings(): ReactNode {
  const messages = useSyncExternalStore(serverWarnings.subscribe, serverWarnings.get);
  if (messages.length === 0) return null;
  return (
    <p role="note" className="server-warnings">
      {messages.join(' ')}
      <button onClick={() => location.reload()}>Reload</button>
    </p>
  );
}

function Pages(): ReactNode {
  const answer = useQuery(TYPES, {});
  const vocabulary = useMemo(() => new Vocabulary(answer.data?.resourceTypes ?? []), [answer.data]);
  return (
    <Loaded answer={answer}>
      {() => (
        <VocabularyContext.Provider value={vocabulary}>
          <Switch>
            <Route path="/resource" component={ResourcePage} />
            <Route path="/sources" component={SourcesPage} />
            <Route path="/run" component={RunPage} />
            <Route component={SearchPage} />
          </Switch>
        </VocabularyContext.Provider>
      )}
    </Loaded>
  );
}
