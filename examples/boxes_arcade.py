"""A stack of crates in arcade, on the pymunk that it brings. Click for a blast."""

import math

import arcade
import pymunk
from PIL import Image, ImageDraw

from windthrow.adapters.pymunk import Physics
from windthrow.boxes import Destructible, Field, Removed, Split

FRAME, HEIGHT = 1 / 60, 500  # a field's y points down and arcade's up

crate = Image.new("RGBA", (64, 64), "peru")  # or Image.open("crate.png").convert("RGBA")
ImageDraw.Draw(crate).line((0, 63, 63, 0), "burlywood", 12)
ImageDraw.Draw(crate).rectangle((0, 0, 63, 63), outline="saddlebrown", width=6)


class Crates(arcade.Window):
    def __init__(self):
        super().__init__(800, HEIGHT, "Crates")
        self.background_color = arcade.color.LIGHT_BLUE
        self.field, self.space = Field(seed=1, max_debris=300), pymunk.Space()
        self.space.gravity = 0, 900
        floor = pymunk.Segment(self.space.static_body, (-2000, 550), (2800, 550), 50)
        floor.friction = 1
        self.space.add(floor)
        self.physics = Physics(self.space, self.field)
        self.sprites, self.batch = {}, arcade.SpriteList()
        for row in range(5):
            for column in range(5 - row):
                center = 264 + 68 * column + 34 * row, 468 - 64 * row
                self.dress(self.field.add(Destructible(), center, (64, 64), static=False))

    def dress(self, id_):
        """Give a chunk a sprite with its part of the picture, or take it away if it has gone."""
        if id_ in self.sprites:
            self.sprites.pop(id_).remove_from_sprite_lists()
        if chunk := self.field.chunks.get(id_):
            x, y, width, height = (64 * share for share in chunk.texture_rect)
            self.sprites[id_] = arcade.Sprite(
                arcade.Texture(crate.crop((x, y, x + width, y + height)))
            )
            self.sprites[id_].size = chunk.size
            self.batch.append(self.sprites[id_])

    def on_mouse_press(self, x, y, button, modifiers):
        self.physics.blast((x, HEIGHT - y), radius=120, damage=500)

    def on_update(self, delta_time):
        self.space.step(FRAME)
        for event in self.physics.update(FRAME):
            if isinstance(event, Split):
                self.dress(event.kept)
                self.dress(event.spawned)
            elif isinstance(event, Removed):
                self.dress(event.chunk)

    def on_draw(self):
        for id_, sprite in self.sprites.items():
            chunk = self.field.chunks[id_]
            sprite.position = chunk.center[0], HEIGHT - chunk.center[1]
            sprite.angle = math.degrees(chunk.angle)  # clockwise, as ours is
        self.clear()
        self.batch.draw()


if __name__ == "__main__":
    Crates().run()
