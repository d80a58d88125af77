/* The board has 4 MiB of each. These are the sizes of a modest microcontroller. */
MEMORY
{
  FLASH  : ORIGIN = 0x00000000, LENGTH = 128K
  POLICY : ORIGIN = 0x00020000, LENGTH = 16K
  RAM    : ORIGIN = 0x20000000, LENGTH = 64K
}

_policy_start = ORIGIN(POLICY);
_policy_end = ORIGIN(POLICY) + LENGTH(POLICY);
