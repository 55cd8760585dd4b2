import { type ReactNode, useState } from 'react';
import type { Summary } from '../client/Summary';
import { useVocabulary } from '../client/Vocabulary';
import { familyOf } from './familyOf';
import { warehouseLogos } from './warehouseLogos';

const IN_WAREHOUSE = ['table', 'database', 'database_schema'];
const IMAGE_URL = /^https?:\/\/[^/?#]+\/[^?#]*\.(svg|png|jpe?g|gif|webp|avif|ico)([?#]|$)/i;

type Props = Pick<Summary, 'type'> & Partial<Pick<Summary, 'iconUrl' | 'databaseTechnology'>>;

/** The warehouse's logo, or a custom type's own image, or else the icon of the type's family. */
export function ResourceIcon({ type, iconUrl, databaseTechnology }: Props): ReactNode {
  const custom = !useVocabulary().isBuiltIn(type);
  const [brokenUrl, setBrokenUrl] = useState<string>();
  const { family, Icon } = familyOf(type);
  const logo = warehouseLogos.get(databaseTechnology?.toLowerCase() ?? '');

  let icon = <Icon />;
  if (logo && IN_WAREHOUSE.includes(type)) {
    icon = <i title={databaseTechnology!} style={{ maskImage: `url(${JSON.stringify(logo)})` }} />;
  } else if (custom && iconUrl && iconUrl !== brokenUrl && IMAGE_URL.test(iconUrl)) {
    icon = <img src={iconUrl} alt="" onError={() => setBrokenUrl(iconUrl)} />;
  }
  return (
    <span className="icon" data-family={family} aria-hidden>
      {icon}
    </span>
  );
}
