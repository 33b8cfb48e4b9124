"""NetFlow records as ``nfdump -o csv`` prints them, in its older and newer layouts."""

import cybercl
from cybercl_readers.flow_log import FlowLog, five_tuple, flag_letters, numbers, times, words

SUMMARY = r'"?(?:Summary|No matching flows|flows\W+bytes\W+packets|(?:\d+\b[,;"\t \r]*){6}(?=\n|$))'


class Nfdump(FlowLog):
    MARKS = ["ts td sa da ipkt ibyt", "firstSeen duration srcAddr dstAddr packets bytes"]
    FIELDS = [
        *times("ts", "te", "firstSeen"),
        *(cybercl.Column(name=name, means="seconds") for name in ("td", "duration")),
        *five_tuple("sa", "sp", "da", "dp", "pr"),
        *five_tuple("srcAddr", "srcPort", "dstAddr", "dstPort", "proto"),
        *words("flg", "flags", split=""),
        *numbers("stos", "ipkt", "ibyt", "opkt", "obyt", "packets", "bytes", "flows"),
    ]

    def open(self, file: cybercl.File) -> cybercl.OpenFile | None:
        if file.start(4) == b"PAR1":
            return None
        return cybercl.Delimited(file, comments=SUMMARY, why="nfdump's summary")

    def clean(self, batch: cybercl.Batch) -> None:
        super().clean(batch)
        for name in ("flg", "flags"):
            self.respell(batch, name, _letters)


def _letters(text: str) -> str:
    """Older versions print flags in hexadecimal where an ECN bit is set."""
    return flag_letters(text, 16) if "0x" in text.lower() else text.upper()
