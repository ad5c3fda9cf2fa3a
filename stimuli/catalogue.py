"""The pictures that a study can draw on: ours, or a lab's own images or font."""

import hashlib
import io
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps

from ..config import InputError, Study

IMAGES = Path(__file__).parent / "images"
MAX_IMAGES = 200
MAX_IMAGE_BYTES = 20_000_000
_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff")
_LARGEST_SIDE = 1024


class Picture(NamedTuple):
    """`source` is a lab's own image, or its font with `character`."""

    name: str
    source: Path | None = None
    character: str | None = None

    def content(self) -> bytes:
        """A lab's picture as a square PNG."""
        assert self.source is not None
        try:
            if self.source.stat().st_size > MAX_IMAGE_BYTES:
                raise InputError(
                    f"{self.source}: larger than the limit of {MAX_IMAGE_BYTES // 1_000_000} MB."
                )
            image = _lettered(self.source, self.character) if self.character else Image.open(self.source)
            image = ImageOps.exif_transpose(image).convert("RGBA")
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            kind = "a font" if self.character else "an image"
            raise InputError(f"{self.source}: cannot be read as {kind} ({error}).") from None
        side = min(max(image.size), _LARGEST_SIDE)
        encoded = io.BytesIO()
        square = ImageOps.pad(image, (side, side), color=(0, 0, 0, 0))
        # Rebuilt from its pixels, so that no camera's metadata reaches the dataset.
        Image.frombytes("RGBA", square.size, square.tobytes()).save(encoded, "PNG")
        return encoded.getvalue()


def _lettered(font_path: Path, character: str) -> Image.Image:
    font = ImageFont.truetype(font_path, 400)

    def drawn(text: str) -> Image.Image:
        image = Image.new("RGBA", (1200, 1200), (240, 240, 240, 0))
        ImageDraw.Draw(image).text((600, 600), text, font=font, fill=(240, 240, 240, 255), anchor="mm")
        return image

    image = drawn(character)
    if image.getbbox() is None or image == drawn("\uffff"):
        raise InputError(f"{font_path}: the font has no glyph for {character!r}.")
    return image.crop(image.getbbox())


def _own(source: Path, character: str | None = None) -> Picture:
    """Named by content and not by file: a file's name can change, or give away a condition."""
    digest = hashlib.sha256()
    try:
        with source.open("rb") as file:
            digest.update(file.read(MAX_IMAGE_BYTES + 1))
    except OSError as error:
        raise InputError(f"{source}: cannot be read ({error.strerror}).") from None
    digest.update((character or "").encode())
    return Picture(f"own{digest.hexdigest()[:12]}", source, character)


def stimulus_pool(study: Study, folder: Path, ours: str) -> list[Picture]:
    """Every stimulus of a study, in order. `folder` holds the study file; `ours` matches our own images."""
    settings, needed = study.stimuli, len(study.design.stimulus_names)
    if settings.images:
        place = folder / Path(settings.images).expanduser()
        files = sorted(p for p in place.glob("[!.]*") if p.suffix.lower() in _SUFFIXES)
        if not needed <= len(files) <= MAX_IMAGES:
            raise InputError(
                f"{place}: stimuli.images needs {needed} to {MAX_IMAGES} images, not {len(files)}."
            )
        pool = [_own(file) for file in files]
    elif settings.font and settings.characters:
        place = folder / Path(settings.font).expanduser()
        characters = "".join(settings.characters.split())
        if not needed <= len(characters) <= MAX_IMAGES:
            raise InputError(f"stimuli.characters needs {needed} to {MAX_IMAGES} characters.")
        pool = [_own(place, character) for character in characters]
    else:
        return [Picture(path.stem) for path in sorted(IMAGES.glob(ours))]
    if len({picture.name for picture in pool}) < len(pool):
        raise InputError(f"{place}: two of the stimuli are the same picture.")
    return pool


def faces(study: Study, folder: Path) -> dict[str, Picture]:
    files = {"win": study.stimuli.win_face, "loss": study.stimuli.loss_face}
    return {
        key: _own(folder / Path(file).expanduser()) if file else Picture(key) for key, file in files.items()
    }
