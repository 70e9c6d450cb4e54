"""An operator's evening, from Python and from the shell."""

import subprocess

from grandprix import AdminClient, Client
from tests.support.process import BIN, clean_environment


def test_a_report_is_looked_into_and_a_lost_phone_replaced(server_process):
    def command(*words):
        line = [BIN / "grandprix-server", *words, "--database", server_process.database]
        return subprocess.check_output(line, env=clean_environment(), text=True).splitlines()

    with Client(server_process.grpc) as olga, Client(server_process.grpc) as ann:
        olga_id, ann_id = olga.register("Olga").player_id, ann.register("Ann").player_id
        command("add-operator", olga_id)
        cup = ann.create_tournament("Cup", unlisted=True)
        code = ann.create_table(unlisted=True).invite_code
        table_id = olga.join_table(invite_code=code).table_id
        rude, _ = (ann.send_message(table_id, text=text) for text in ("Rude", "Sorry"))
        olga.report_player(ann_id, "Rude", table_id=table_id, message_seq=rude.seq)

        with AdminClient(server_process.grpc, key=olga.token) as admin:
            assert [it.table_id for it in admin.find_tables(player_id=ann_id)] == [table_id]
            assert [it.tournament_id for it in admin.find_tournaments()] == [cup.tournament_id]
            assert admin.list_likely_farmers() == []
            command("delete-message", table_id, str(rude.seq))
            assert [it.text for it in admin.inspect_chat(table_id=table_id)] == ["Sorry"]
            [report] = admin.list_reports(open=True)
            admin.resolve_report(report.report_id)
            assert not list(admin.list_reports(open=True))

            code = admin.create_sign_in_link(ann_id, sign_out=True).code
            assert ann.redeem_device_code(code).player_id == ann_id
        code = command("sign-in-link", ann_id)[-1].partition("device=")[2]
        assert ann.redeem_device_code(code).player_id == ann_id
        assert len(ann.list_tokens()) == 2
