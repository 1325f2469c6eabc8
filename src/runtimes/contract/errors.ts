import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';

export function createNoMapperError(): InputError {
  return new InputError(t('The job has no Mapper.'), {
    remedy: t("Specify the Mapper's class name or its .java file."),
  });
}
