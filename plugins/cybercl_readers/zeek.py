"""Zeek's conn.log: tab-separated, as JSON lines, or as IoT-23 labelled it."""

import re

import cybercl
from cybercl_readers.flow_log import FlowLog, five_tuple, numbers, times, words
from cybercl_readers.plain_table import is_json

IOT_23 = "   "
"""What parts the label columns that IoT-23 added from the rest."""


class Zeek(FlowLog):
    MARKS = ["id.orig_h id.resp_h conn_state orig_pkts"]
    FIELDS = [
        *times("ts"),
        *five_tuple("id.orig_h", "id.orig_p", "id.resp_h", "id.resp_p", "proto"),
        *words("service", split=","),
        cybercl.Column(name="duration", means="seconds"),
        *numbers("orig_bytes", "resp_bytes"),
        *words("conn_state"),
        # They say which side of the network a host is on, and so half say which host it is.
        *words("local_orig", "local_resp", role="identifier"),
        *numbers("missed_bytes"),
        *words("history", split=""),
        *numbers("orig_pkts", "orig_ip_bytes", "resp_pkts", "resp_ip_bytes"),
    ]

    @staticmethod
    def recognises(file: cybercl.File) -> int:
        head = file.head()
        in_json = is_json(file) and re.search('"(id[._])?orig_h"', head) and '"conn_state"' in head
        return 10 if in_json or head.startswith(("#separator", "#fields")) else 0

    def open(self, file: cybercl.File) -> cybercl.OpenFile | None:
        head = file.head()
        if is_json(file):  # A field that is not set is left out of its line.
            scope = "_" if '"id_orig_h"' in head else "."  # Zeek's Log::default_scope_sep.
            return cybercl.JsonLines(file, [(c.name.replace(".", scope),) for c in self.FIELDS])
        if not (fields := re.search(r"(?:^|[\r\n])#fields(.)([^\r\n]+)", head)):
            return None
        separator, padded = fields[1], IOT_23 in fields[2].strip()
        names = [name.strip() for name in re.split(f"{re.escape(separator)}|{IOT_23}", fields[2])]
        if not self.claims(names):
            raise cybercl.UserError(
                f"{file} is a Zeek log, but not conn.log: its fields are {', '.join(names[:12])}."
            )
        unset = re.search(r"#unset_field.([^\r\n]+)", head)
        return cybercl.Delimited(
            file,
            names=names,
            separator=separator,
            quote=None,
            decimal=".",
            missing=unset[1] if unset else "-",
            # Logs that were joined repeat their header. Other fields there must not pass unseen.
            comments="#(?!fields)|" + re.escape(separator.join(["#fields", *names])),
            sign="#",
            mend=(lambda text: text.replace(IOT_23.encode(), separator.encode()))
            if padded
            else None,
        )
