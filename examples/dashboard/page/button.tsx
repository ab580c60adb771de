import type { ComponentProps } from 'react';

interface Props extends ComponentProps<'button'> {
  isDisabled?: boolean;
  onPress(): void;
}

/** It acts once for a double click or a held key. And it keeps the focus while disabled, which `disabled` would drop. */
export function Button({ isDisabled = false, onPress, ...rest }: Props) {
  return (
    <button
      type="button"
      aria-disabled={isDisabled}
      onClick={({ detail: clicks }) => {
        if (!isDisabled && clicks < 2) onPress();
      }}
      onKeyDown={(event) => {
        if (event.key === 'Enter' && event.repeat) event.preventDefault();
      }}
      {...rest}
    />
  );
}
