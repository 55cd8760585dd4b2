import { Search } from 'lucide-react';
import type { FormEvent, ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { savedKey } from '../client/savedKey';
import { address } from './address';

export function TopBar(): ReactNode {
  const [path, navigate] = useLocation();
  const search = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    navigate(address('/', { q: new FormData(event.currentTarget).get('q') as string }));
  };
  return (
    <header className="top-bar">
      <Link href="/" className="brand">
        <img src="/assets/logo.svg" alt="" /> Headwater
      </Link>
      <nav aria-label="Pages">
        <Link href="/" aria-current={path === '/'}>
          Search
        </Link>
        <Link href="/sources" aria-current={path === '/sources' || path === '/run'}>
          Sources
        </Link>
        <a href="/graphql">GraphiQL</a>
      </nav>
      {path !== '/' && (
        <form role="search" className="field" onSubmit={search}>
          <Search />
          <input name="q" type="search" aria-label="Search by name" placeholder="Search by name" />
        </form>
      )}
      {savedKey.get() && <button onClick={() => savedKey.replace(null)}>Forget key</button>}
    </header>
  );
}
