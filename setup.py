"""The Python package's metadata. colcon builds from CMakeLists.txt, which adds the messages."""

from xml.etree import ElementTree

from setuptools import setup

manifest = ElementTree.parse("package.xml")
setup(**{key: manifest.findtext(key) for key in ("name", "version", "description", "license")})
