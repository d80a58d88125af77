/* The board has 4 MiB of each. These are the sizes of a modest microcontroller, whose 512 KiB of flash
   also hold the 120 KiB of src/board/flash.rs. */
MEMORY
{
  FLASH    : ORIGIN = 0x00000000, LENGTH = 360K
  SETTINGS : ORIGIN = 0x0005a000, LENGTH = 32K
  RAM      : ORIGIN = 0x20000000, LENGTH = 192K
}

_settings_start = ORIGIN(SETTINGS);
_settings_end = ORIGIN(SETTINGS) + LENGTH(SETTINGS);
