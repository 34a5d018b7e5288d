# A scripted planner, coder and reviewer. Each keeps its last brief in $WORK/briefs.
# A file $WORK/ROLE-TICKET replaces what one does, and ROLE-TICKET.once does so once.
set -eu
role=${TEDDY_TASK:+coder}
role=${role:-$TEDDY_ROLE}
mkdir -p "$WORK/briefs"
cat >"$WORK/briefs/$role"
echo "$role $TEDDY_TICKET" >>"$WORK/briefs/calls"
echo "a line of the agent's log"

script=$WORK/$role-$TEDDY_TICKET
if [[ -f $script.once ]]; then
	mv "$script.once" "$script.done"
	. "$script.done"
elif [[ -f $script ]]; then
	. "$script"
fi

case $role in
planner)
	file=$TEDDY_TICKET-$(basename "$TEDDY_DRAFT" -PLAN.md).txt
	sed -i.bak -e "s/<files>.*</<files>$file</" -e "s/<verify>.*</<verify>\`test -s $file\`</" \
		-e 's/^- TODO.*/- None/' -e 's/TODO: name the behaviour/The file is written/' -e 's/TODO: [^<]*/Write the file/' "$TEDDY_DRAFT"
	rm "$TEDDY_DRAFT.bak"
	;;
coder) echo work >"$TEDDY_TICKET-$TEDDY_PLAN.txt" ;;
reviewer) echo '{"summary": "APPROVE: it does what the ticket asks"}' ;;
esac
