"""Installs by pip, which brings every library, or by colcon, which uses the distro's."""

import sys
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = 'fixseg_ros'
MANIFEST = ElementTree.parse('package.xml')
LIBRARIES = [
    'numpy>=1.21',
    'opencv-python-headless>=4.5',
    'scipy>=1.8',
    'numba>=0.55,!=0.58.0',  # which pip installs beside numpy 1.21, and which then refuses it
    'onnxruntime>=1.12',
    'Pillow>=9',
    'PyYAML',
    'tqdm',
    'av>=14.1',  # only for video files
    'tokenizers>=0.20,<1',  # only for the detector. 1.0 has another interface
    # Only the command line's bag reader and writer import these, so a robot may go without.
    'mcap>=1.2.1,<2',
    'rosbags>=0.11.7,<0.12',
    'rosbags-image>=0.10.4',
]
# colcon runs these commands, and pip never does. A distro's OpenCV does not go by its name on
# PyPI, so under colcon the requirement would stop any executable that loads pkg_resources.
BY_COLCON = bool({'install', 'develop'} & set(sys.argv))


def shared(folder, pattern):
    return f'share/{NAME}/{folder}', sorted(str(path) for path in Path(folder).glob(pattern))


# The exports rely on PyTorch's older exporter, which a later release may drop. The conversion
# reaches into the large models' layers, which move between releases of transformers.
MODELS = ['torch>=2.5,<2.15', 'transformers~=5.27.0', 'onnx>=1.16']

setup(
    name=NAME,
    version=MANIFEST.findtext('version'),
    description=MANIFEST.findtext('description'),
    maintainer=MANIFEST.findtext('maintainer'),
    maintainer_email=MANIFEST.find('maintainer').get('email'),
    license=MANIFEST.findtext('license'),
    packages=find_packages(include=[NAME, f'{NAME}.*']),
    package_data={f'{NAME}.models': ['*.npz'], f'{NAME}.detector': ['*.npz']},
    data_files=[
        ('share/ament_index/resource_index/packages', [f'resource/{NAME}']),
        (f'share/{NAME}', ['package.xml']),
        shared('launch', '*.launch.py'),
        shared('config', '*.*'),
        shared('recipes', '*.*'),
        shared('rviz', '*.rviz'),
    ],
    install_requires=[] if BY_COLCON else LIBRARIES,
    # `colcon test` runs pytest only if this extra names it. launch_testing's plugin needs < 9.
    extras_require={
        'test': ['pytest<9', 'hypothesis'],
        'train': [*MODELS, 'timm>=1.0.9', 'pycocotools>=2.0.8'],
        'models': MODELS,
    },
    entry_points={
        'console_scripts': [
            f'fixseg = {NAME}.cli.main:main',
            f'fixseg_node = {NAME}.ros.main:node',
            f'fixseg_player = {NAME}.ros.main:player',
        ]
    },
    zip_safe=False,
)
