import io
import zipfile

import openpyxl
import pytest

from evalhub.readers import read_outputs
from metrics.errors import InputError


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def write_zip(write):
    def write_zip(members, name="all.zip", compression=zipfile.ZIP_DEFLATED):
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w", compression) as archive:
            for member, content in members.items():
                archive.writestr(member, content)
        return write(name, data.getvalue())

    return write_zip


@pytest.fixture
def write_xlsx(tmp_path):
    def write_xlsx(*sheets, edit=lambda sheet: None):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for number, rows in enumerate(sheets, 1):
            sheet = workbook.create_sheet(f"S{number}")
            for row in rows:
                sheet.append(row)
            edit(sheet)
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write_xlsx


@pytest.fixture
def texts():
    """The outputs of a file's only system, for the items "1" and "2"."""

    def texts(path, ids=("1", "2"), **options):
        [system] = read_outputs([path], ids, **options).systems
        return system.samples[""]

    return texts


@pytest.fixture
def refusal(tmp_path):
    """The message with which a call is refused."""

    def refusal(reader, *arguments, **options):
        with pytest.raises(InputError) as caught:
            reader(*arguments, **options)
        message = str(caught.value)
        assert str(tmp_path.parent) not in message
        assert message.isprintable()
        return message

    return refusal
