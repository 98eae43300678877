//! `where` and `distance`.

use crate::Result;
use crate::math::{rounded, rounded_vec};
use crate::model::{Frame, Names, PointRef, Posed};
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
pub struct WhereArgs {
    names: Names,
    frame: Frame,
}

pub fn where_(posed: &Posed, args: WhereArgs) -> Result<Value> {
    let space = posed.space(args.frame);
    let place = |name: String| {
        let point = posed.rig.point(&PointRef::Name(name.clone()), args.frame)?;
        Ok((name, json!(rounded_vec(space.point(point.at(posed)), 2))))
    };
    Ok(args.names.0.into_iter().map(place).collect::<Result<Map<_, _>>>()?.into())
}

#[derive(Deserialize)]
pub struct DistanceArgs {
    a: PointRef,
    b: PointRef,
    frame: Frame,
}

pub fn distance(posed: &Posed, DistanceArgs { a, b, frame }: DistanceArgs) -> Result<Value> {
    let span = posed.rig.point(&b, frame)?.at(posed) - posed.rig.point(&a, frame)?.at(posed);
    Ok(
        json!({"cm": rounded(span.length(), 2), "b_minus_a": rounded_vec(posed.space(frame).direction(span), 2)}),
    )
}
